#include <oneapi/tbb/parallel_invoke.h>

#include <algorithm>

#include "core/numbers.h"
#include "kernels/rebinning/rebinning.h"
#include "kernels/views/cuda_view_reader.h"

namespace conetrack {

KernelSpec rebinning_spec() {
    return {.source = "kernels/rebinning/rebinning.cu"};
}

std::size_t rebin_on_gpu(Gpu& gpu, const Stream& stream, const RebinningPlan& plan, const ProjectionSource& source,
                         const Field& sums, const Field& weights, const Progress& progress) {
    constexpr std::size_t batch_pixels = 12U << 20U;
    const StackShape shape = source.shape();
    tbb::parallel_invoke([&] { gpu.prepare(rebinning_spec()); },
                         [&] { CudaViewReader::prepare(gpu, plan.calibration, plan.correction, shape); });
    const Kernel kernel = gpu.kernel(rebinning_spec(), "rebin");
    const DeviceBuffer views = gpu.upload(plan.views);
    const auto batch_views = static_cast<int>(std::clamp<std::size_t>(batch_pixels / shape.panel.pixels(), 1, 64));
    Staging staging(gpu, shape.view_bytes());
    const auto rebin = [&](const CudaViewReader::Batch& batch) {
        stream.launch(
            kernel,
            {.blocks = {divide_up(plan.rule.columns, 32), divide_up(plan.rule.rows, 32), batch.views}, .threads = 256},
            plan.rule, views.address() + batch.first_view * sizeof(RebinnedView), batch.line_integrals, sums.address(),
            weights.address());
    };
    return CudaViewReader(gpu, plan.calibration, plan.correction, shape, batch_views)
        .read(source, staging, stream, rebin,
              [&](int done) { progress.report("Loading", static_cast<double>(done) / shape.views); });
}

}  // namespace conetrack
