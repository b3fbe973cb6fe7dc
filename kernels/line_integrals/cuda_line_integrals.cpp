#include "kernels/line_integrals/cuda_line_integrals.h"

#include "core/numbers.h"

namespace conetrack {
namespace {

constexpr int block_threads = 128;
constexpr int rows_per_thread = 8;

LineIntegralShape shape_of(const PixelCalibration& calibration, PanelSize panel) {
    return {.columns = panel.columns,
            .rows = panel.rows,
            .take_log = calibration.take_log ? 1 : 0,
            .has_dark = calibration.dark.empty() ? 0 : 1,
            .has_offset = calibration.offset.empty() ? 0 : 1,
            .has_views = calibration.views.empty() ? 0 : 1};
}

}  // namespace

KernelSpec CudaLineIntegrals::spec(const PixelCalibration& calibration, const StackShape& shape) {
    return {.source = "kernels/line_integrals/line_integrals.cu",
            .constants = {{"block_threads", block_threads},
                          {"rows_per_thread", rows_per_thread},
                          {"pixel_bytes", shape.pixel_type == PixelType::uint16 ? 2 : 4}},
            .shape = shape_fields(shape_of(calibration, shape.panel))};
}

CudaLineIntegrals::CudaLineIntegrals(Gpu& gpu, const PixelCalibration& calibration, const StackShape& shape)
    : shape_(shape_of(calibration, shape.panel)),
      kernel_(gpu.kernel(spec(calibration, shape), "to_line_integrals")),
      dark_(gpu.upload(calibration.dark)),
      offset_(gpu.upload(calibration.offset)),
      views_(gpu.upload(calibration.views)) {}

void CudaLineIntegrals::run(const Stream& stream, CUdeviceptr raw, int first_view, int views,
                            CUdeviceptr line_integrals, CUdeviceptr peak, CUdeviceptr repair_counts) const {
    stream.zero(peak, sizeof(float));
    const Launch launch{
        .blocks = {divide_up(shape_.columns, block_threads), divide_up(shape_.rows, rows_per_thread), views},
        .threads = block_threads};
    stream.launch(kernel_, launch, shape_, raw, dark_.address(), offset_.address(),
                  views_.address() + first_view * sizeof(ViewAir), line_integrals, peak, repair_counts);
}

}  // namespace conetrack
