#include "kernels/fbp/cpu_fbp.h"

#include <fmt/format.h>
#include <oneapi/tbb/enumerable_thread_specific.h>
#include <oneapi/tbb/parallel_for.h>

#include <algorithm>
#include <atomic>

#include "core/stopwatch.h"
#include "kernels/fbp/slabs.h"
#include "kernels/row_filter/cpu_row_filter.h"
#include "kernels/views/cpu_view_reader.h"

namespace conetrack {
namespace {

/// One thread's way from the source to a filtered panel.
class ViewFilter {
public:
    ViewFilter(SimdTarget target, const FbpPlan& plan, const ProjectionSource& source)
        : reader_(target, plan.calibration, plan.correction, source, CpuRowFilter::overread),
          row_filter_(target, plan.filter) {}

    /// Returns how many pixels were repaired.
    std::size_t run(int view, ColumnPanels& panels, int slot) {
        const std::size_t repaired = reader_.read(view);
        row_filter_.run(view, reader_.line_integrals(), panels, slot);
        return repaired;
    }

private:
    CpuViewReader reader_;
    CpuRowFilter row_filter_;
};

}  // namespace

FbpReport run_cpu_fbp(SimdTarget target, std::size_t budget_bytes, const FbpPlan& plan, const ProjectionSource& source,
                      VolumeSink& sink, const Progress& progress) {
    const int views = plan.backprojection.view_count();
    const std::size_t panel_bytes = plan.backprojection.panel.pixels() * sizeof(float);
    // Enough views to repay a pass over the volume and to give every thread one, and few enough to stay in cache.
    const int wanted_views = std::min(views, round_up(24, tbb::this_task_arena::max_concurrency()));
    const auto batch_views = static_cast<int>(std::clamp<std::size_t>(budget_bytes / 4 / panel_bytes, 1, wanted_views));
    const Slabs slabs(plan.backprojection, budget_bytes, batch_views * panel_bytes);

    ColumnPanels panels(plan.backprojection.panel, batch_views);
    tbb::enumerable_thread_specific<ViewFilter> filters([&] { return ViewFilter(target, plan, source); });
    FbpReport report{.variant = fmt::format("float32, {}", name_of(target)), .slabs = slabs.count()};
    for (int slab = 0; slab < slabs.count(); ++slab) {
        const BackprojectionPlan part = plan.backprojection.slab(slabs.first_z(slab), slabs.depth(slab));
        CpuBackprojector backprojector(target, part);
        std::atomic<std::size_t> repaired = 0;
        for (int first = 0; first < views; first += batch_views) {
            slabs.report(progress, slab, first);
            const int count = std::min(batch_views, views - first);
            tbb::parallel_for(0, count, [&](int slot) { repaired += filters.local().run(first + slot, panels, slot); });
            const Stopwatch stopwatch;
            backprojector.add(panels, first, count, progress);
            report.backprojection_seconds += stopwatch.seconds();
        }
        backprojector.write(sink, slabs.first_z(slab));
        slabs.report(progress, slab, views);
        report.repaired_pixels = repaired;
    }
    return report;
}

}  // namespace conetrack
