#pragma once

#include "kernels/cuda/gpu.h"
#include "kernels/line_integrals/line_integrals.h"

namespace conetrack {

class CudaLineIntegrals {
public:
    static KernelSpec spec(const PixelCalibration& calibration, const StackShape& shape);

    CudaLineIntegrals(Gpu& gpu, const PixelCalibration& calibration, const StackShape& shape);

    /// Converts `views` stored views, sets `peak` to their largest magnitude and adds repairs to one counter a view.
    void run(const Stream& stream, CUdeviceptr raw, int first_view, int views, CUdeviceptr line_integrals,
             CUdeviceptr peak, CUdeviceptr repair_counts) const;

private:
    LineIntegralShape shape_;
    Kernel kernel_;
    DeviceBuffer dark_;
    DeviceBuffer offset_;
    DeviceBuffer views_;
};

}  // namespace conetrack
