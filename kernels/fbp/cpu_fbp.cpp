#include "kernels/fbp/cpu_fbp.h"

#include <fmt/format.h>
#include <oneapi/tbb/parallel_for.h>

#include <algorithm>
#include <atomic>
#include <optional>
#include <vector>

#include "core/numbers.h"
#include "core/stopwatch.h"
#include "kernels/fbp/band_source.h"
#include "kernels/fbp/slabs.h"
#include "kernels/row_filter/cpu_row_filter.h"
#include "kernels/views/cpu_view_reader.h"

namespace conetrack {
namespace {

/// One thread's way from the source to a filtered panel.
class ViewFilter {
public:
    ViewFilter(SimdTarget target, const SlabJob& job)
        : reader_(target, *job.calibration, *job.correction, *job.source, CpuRowFilter::overread),
          row_filter_(target, job.filter) {}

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

int lanes_for(int batch_views) {
    return std::min(batch_views, tbb::this_task_arena::max_concurrency());
}

std::size_t bytes_needed(const FbpPlan& plan, const StackShape& shape, const Slab& slab, int batch_views) {
    const RowFilterPlan& filter = plan.filter;
    const std::size_t row_bytes = sizeof(float) * filter.panel.columns;
    const int images = 2 + (filter.transposed ? 1 : 0) + (plan.correction.scatter.cell_px != 0 ? 1 : 0);
    // A reader may decode a whole view, from as many bytes again.
    const std::size_t lane_bytes =
        row_bytes * (images * slab.read.count + (filter.resample ? slab.filtered.count : 0)) + 2 * shape.view_bytes() +
        24 * sizeof(float) * filter.fft_length();
    const BackprojectionPlan& whole = plan.backprojection;
    return CpuBackprojector::memory_bytes({whole.size[0], whole.size[1], slab.slices.count}) +
           ColumnPanels::memory_bytes({.columns = whole.panel.columns, .rows = slab.filtered.count}, batch_views) +
           lanes_for(batch_views) * lane_bytes +
           BandSource::calibration_bytes(plan, static_cast<std::size_t>(filter.panel.columns) * slab.read.count);
}

FbpReport run_slab(SimdTarget target, const SlabJob& job, VolumeSink& sink, const Progress& progress) {
    const int views = job.backprojection.view_count();
    ColumnPanels panels(job.backprojection.panel, job.batch_views);
    std::vector<std::optional<ViewFilter>> filters(lanes_for(job.batch_views));
    CpuBackprojector backprojector(target, job.backprojection);
    FbpReport report{.variant = fmt::format("float32, {}", name_of(target))};
    std::atomic<std::size_t> repaired = 0;
    for (int first = 0; first < views; first += job.batch_views) {
        progress.report({}, static_cast<double>(first) / views);
        const int count = std::min(job.batch_views, views - first);
        std::atomic<int> next_slot = 0;
        tbb::parallel_for(std::size_t{0}, filters.size(), [&](std::size_t lane) {
            std::optional<ViewFilter>& filter = filters[lane];
            for (int slot = next_slot++; slot < count; slot = next_slot++) {
                repaired += (filter ? *filter : filter.emplace(target, job)).run(first + slot, panels, slot);
            }
        });
        const Stopwatch stopwatch;
        backprojector.add(panels, first, count, progress);
        report.backprojection_seconds += stopwatch.seconds();
    }
    backprojector.write(sink, job.slab.slices.first);
    report.repaired_pixels = repaired;
    return report;
}

}  // namespace

FbpReport run_cpu_fbp(SimdTarget target, std::size_t budget_bytes, std::size_t held_bytes, const FbpPlan& plan,
                      const ProjectionSource& source, VolumeSink& sink, const Progress& progress) {
    const SlabTerms terms{
        .budget_bytes = budget_bytes,
        .held_bytes = held_bytes,
        .depth_step = 16,
        .folds = false,
        .bytes_needed = [&](const Slab& slab, int views) { return bytes_needed(plan, source.shape(), slab, views); },
        // Enough to repay a pass over the volume and to give every thread one, and few enough to stay in cache.
        .best_batch_views = round_up(24, tbb::this_task_arena::max_concurrency())};
    return run_in_slabs(
        plan, source, terms,
        [&](const SlabJob& job, const Progress& part) { return run_slab(target, job, sink, part); }, progress);
}

}  // namespace conetrack
