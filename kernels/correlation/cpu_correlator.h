#pragma once

#include <memory>

#include "kernels/correlation/correlator.h"
#include "kernels/cpu/simd_target.h"

namespace conetrack {

std::unique_ptr<Correlator> make_cpu_correlator(SimdTarget target, TemplateSet templates, PanelSize window,
                                                CorrelationForm form);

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

}  // namespace conetrack
