#pragma once

#include "kernels/correction/correction_plan.h"
#include "kernels/cuda/gpu.h"

namespace conetrack {

class CudaCorrection {
public:
    static KernelSpec spec(const CorrectionPlan& plan);

    CudaCorrection(Gpu& gpu, const CorrectionPlan& plan, int batch_views);

    /// `corrected` may be `line_integrals`. Unless `peak` is 0, it is raised to the results' largest magnitude.
    void run(const Stream& stream, CUdeviceptr line_integrals, int views, CUdeviceptr corrected,
             CUdeviceptr peak) const;

private:
    CorrectionShape shape_;
    ScatterStrengths strengths_;
    float hardening_;
    Kernel correct_;
    Kernel average_cells_;
    Kernel estimate_scatter_;
    DeviceBuffer rings_;
    DeviceBuffer column_taps_;
    DeviceBuffer row_taps_;
    DeviceBuffer emission_;
    DeviceBuffer sensitivity_;
    DeviceBuffer means_;
    DeviceBuffer scatter_;
};

}  // namespace conetrack
