#include <oneapi/tbb/enumerable_thread_specific.h>

#include <atomic>

#include "kernels/cpu/parallel.h"
#include "kernels/rebinning/rebinning.h"
#include "kernels/rebinning/rebinning_simd.h"
#include "kernels/views/cpu_view_reader.h"

namespace conetrack {

std::size_t rebin_on_cpu(SimdTarget target, const RebinningPlan& plan, const ProjectionSource& source,
                         const Field& sums, const Field& weights, const Progress& progress) {
    tbb::enumerable_thread_specific<CpuViewReader> readers(
        [&] { return CpuViewReader(target, plan.calibration, plan.correction, source, 0); });
    std::atomic<std::size_t> repaired = 0;
    for_each_index(source.shape().views, "Loading", progress, [&](int index) {
        CpuViewReader& reader = readers.local();
        repaired += reader.read(index);
        const RebinnedView& view = plan.views[index];
        rebin_view(target, plan.rule, view, reader.line_integrals(), sums.slices(view.slot, 1).data(),
                   weights.slices(view.slot, 1).data());
    });
    return repaired;
}

}  // namespace conetrack
