#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace conetrack {

enum class SimdTarget : std::uint8_t { avx512, avx2, baseline };

/// What this processor can run, fastest first.
std::vector<SimdTarget> supported_simd_targets();

SimdTarget fastest_simd_target();

std::string_view name_of(SimdTarget target);

}  // namespace conetrack

/// In a Highway source file: one target's copy of a function. Each device holds its own target, where Highway's own
/// dispatch has one for the whole process.
#define CONETRACK_FOR_TARGET(target, function)                  \
    ((target) == SimdTarget::avx512 ? HWY_CHOOSE_AVX3(function) \
     : (target) == SimdTarget::avx2 ? HWY_CHOOSE_AVX2(function) \
                                    : &HWY_STATIC_DISPATCH(function))
