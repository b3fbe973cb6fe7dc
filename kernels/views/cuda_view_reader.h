#pragma once

#include <array>
#include <functional>
#include <optional>

#include "kernels/correction/cuda_correction.h"
#include "kernels/cuda/staging.h"
#include "kernels/line_integrals/cuda_line_integrals.h"

namespace conetrack {

/// One pass from a source to corrected line integrals on the GPU. While one batch is used, the next is read and
/// uploaded. It uses the current oneTBB arena.
class CudaViewReader {
public:
    struct Batch {
        CUdeviceptr line_integrals;
        CUdeviceptr peak;  ///< Their largest magnitude.
        int first_view;
        int views;
    };

    /// Compiles its kernels. It may be called on any thread.
    static void prepare(Gpu& gpu, const PixelCalibration& calibration, const CorrectionPlan& correction,
                        const StackShape& shape);

    CudaViewReader(Gpu& gpu, const PixelCalibration& calibration, const CorrectionPlan& correction,
                   const StackShape& shape, int batch_views);

    /// `use` must queue its work on `work`. Waits for the GPU, and returns how many pixels were repaired.
    std::size_t read(const ProjectionSource& source, Staging& staging, const Stream& work,
                     const std::function<void(const Batch&)>& use, const std::function<void(int views_done)>& report);

private:
    void convert(const Stream& work, int half, const Batch& batch) const;

    StackShape shape_;
    int batch_views_;
    CudaLineIntegrals to_line_integrals_;
    std::optional<CudaCorrection> correction_;
    std::array<DeviceBuffer, 2> raw_;
    DeviceBuffer line_integrals_;
    DeviceBuffer peak_;
    DeviceBuffer repair_counts_;
    Event uploaded_;
    std::array<Event, 2> consumed_;
    Stream copies_;
};

}  // namespace conetrack
