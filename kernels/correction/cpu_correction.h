#pragma once

#include <span>

#include "core/image.h"
#include "kernels/correction/correction_plan.h"
#include "kernels/cpu/simd_target.h"

namespace conetrack {

/// Corrects one view at a time, with scratch memory of its own: one for each thread.
class CpuCorrection {
public:
    CpuCorrection(SimdTarget target, const CorrectionPlan& plan);

    void run(std::span<float> line_integrals);

private:
    [[nodiscard]] Image estimate_scatter(const Eigen::Map<Image>& line_integrals) const;
    void remove_scatter(Eigen::Map<Image>& line_integrals);

    SimdTarget target_;
    const CorrectionPlan* plan_;
    Eigen::MatrixXf column_blur_;
    Eigen::MatrixXf row_blur_;
    Image transmission_;
};

}  // namespace conetrack
