#pragma once

#include <vector>

#include "core/buffer.h"
#include "kernels/backprojection/cpu_backprojector.h"
#include "kernels/cpu/fftw_plan.h"
#include "kernels/cpu/simd_target.h"
#include "kernels/row_filter/row_filter_plan.h"

namespace conetrack {

/// Filters one view at a time, with scratch memory of its own: one for each thread. The plan's rows have no gap.
class CpuRowFilter {
public:
    /// An input image must be followed by this many readable floats.
    static constexpr int overread = 16;

    CpuRowFilter(SimdTarget target, const RowFilterPlan& plan);

    void run(int view, const float* line_integrals, ColumnPanels& panels, int slot);

private:
    OrientedImage make_upright(const float* stored, const ViewWeights& view);
    void pad_rows(const OrientedImage& image, const ViewWeights& view, int first_row, float* pair) const;
    void store_block(int first_row, ColumnPanels& panels, int slot) const;

    SimdTarget target_;
    const RowFilterPlan* plan_;
    std::size_t pair_floats_;
    Buffer<float> transposed_;
    Buffer<float> upright_;
    Buffer<float> block_;
    Buffer<float> spectrum_;
    std::vector<float> paired_response_;
    std::vector<float> numerators_;
    std::vector<float> reaches_;
    FftwPlan forward_;
    FftwPlan inverse_;
};

}  // namespace conetrack
