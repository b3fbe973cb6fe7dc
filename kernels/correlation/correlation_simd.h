#pragma once

#include <span>

#include "kernels/cpu/simd_target.h"

namespace conetrack {

/// The sums of products for the direct form, in groups of templates and of shifts along x.
struct DirectProducts {
    static constexpr int group = 4;
    static constexpr int row_alignment = 16;

    const float* templates;  ///< [group of templates][row][template in group][column], with zeros after each row.
    int template_groups;
    int template_rows;
    int template_columns;
    int template_pitch;
    const float* window;  ///< Finite for `row_alignment + group` floats past each row's end.
    int window_pitch;
    int shifts_x;
    int shifts_y;
    float* sums;  ///< [template][y][x], for whole groups of both templates and x.
};

void sum_products(SimdTarget target, const DirectProducts& job);

/// conj(a) * b, for complex numbers as pairs of floats.
void multiply_conjugate(SimdTarget target, const float* a, const float* b, std::span<float> products);

/// `sums` holds a sum of values and one of squares for each shift.
void invert_norms(SimdTarget target, const double* sums, double counted_pixels, std::span<float> inverse_norms);

struct ProductMap {
    const float* products;
    int step;  ///< Along x: 1 or 2.
    int pitch;
    const float* inverse_norms;
    int columns;
    int rows;
    float* scores;
};

void normalise_products(SimdTarget target, const ProductMap& map);

}  // namespace conetrack
