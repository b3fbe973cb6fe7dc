#pragma once

#include <span>

#include "kernels/cpu/simd_target.h"
#include "kernels/row_filter/row_filter_math.h"

namespace conetrack {

// Images here have contiguous rows. Rows and per-column arrays are read, and `pair` is written, in whole vectors.

void resample_image(SimdTarget target, const OrientedImage& image, const Homography& map, int rows, float* upright);

/// Writes the weighted rows `row` and `row + 1`, interleaved. The arrays hold the fields of each ColumnWeight.
void weigh_row_pair(SimdTarget target, const OrientedImage& image, const ViewWeights& view, int row,
                    const float* numerators, const float* reaches, float* pair);

void multiply(SimdTarget target, std::span<const float> factors, float* values);

}  // namespace conetrack
