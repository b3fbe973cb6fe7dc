#pragma once

#include <span>

#include "core/geometry.h"
#include "kernels/cpu/simd_target.h"

// Steps on small images in host memory, which lie row by row.

namespace conetrack {

/// Adds `gain` times the image, convolved along both axes with an even kernel, to `sums`. Edge pixels repeat.
/// `taps` runs from the kernel's middle outwards.
void add_convolved(SimdTarget target, const float* image, PanelSize size, std::span<const float> taps, float gain,
                   float* sums);

/// Adds those of `values` that are within `bound` of 0, which leaves out NaN.
void add_bounded(SimdTarget target, const float* values, float bound, std::span<float> sums);

/// Each value becomes exp(-value).
void to_transmission(SimdTarget target, std::span<float> values);

/// Each value becomes -ln(max(value, darkest)).
void to_attenuation(SimdTarget target, float darkest, std::span<float> values);

}  // namespace conetrack
