#pragma once

#include <span>

#include "core/geometry.h"
#include "kernels/cpu/simd_target.h"

// Steps on small images in host memory, which lie row by row.

namespace conetrack {

/// The image convolved along both axes with an even kernel, less the same with a second one, if that has any taps.
/// Taps run from a kernel's middle outwards, and edge pixels repeat. Returns the result's sum of squares.
double convolve_image(SimdTarget target, const float* image, PanelSize size, std::span<const float> taps,
                      std::span<const float> less_taps, float* out);

/// Divides the values by their deviation, and bends them softly so that none passes `brightest`.
void to_unit_contrast(SimdTarget target, float variance, float brightest, std::span<float> values);

/// Adds those of `values` that are within `bound` of 0, which leaves out NaN.
void add_bounded(SimdTarget target, const float* values, float bound, std::span<float> sums);

/// Each value becomes exp(-value).
void to_transmission(SimdTarget target, std::span<float> values);

/// Each value becomes -ln(max(value, darkest)).
void to_attenuation(SimdTarget target, float darkest, std::span<float> values);

}  // namespace conetrack
