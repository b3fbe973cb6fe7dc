#include "kernels/cpu/simd_target.h"

#include <hwy/targets.h>

namespace conetrack {

std::vector<SimdTarget> supported_simd_targets() {
    const std::int64_t available = hwy::SupportedTargets() & HWY_TARGETS;
    std::vector<SimdTarget> targets;
    if ((available & HWY_AVX3) != 0) {
        targets.push_back(SimdTarget::avx512);
    }
    if ((available & HWY_AVX2) != 0) {
        targets.push_back(SimdTarget::avx2);
    }
    targets.push_back(SimdTarget::baseline);
    return targets;
}

SimdTarget fastest_simd_target() {
    static const SimdTarget fastest = supported_simd_targets().front();
    return fastest;
}

std::string_view name_of(SimdTarget target) {
    switch (target) {
        case SimdTarget::avx512:
            return "avx512";
        case SimdTarget::avx2:
            return "avx2";
        case SimdTarget::baseline:
            return "baseline";
    }
    return {};
}

}  // namespace conetrack
