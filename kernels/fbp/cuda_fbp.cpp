#include "kernels/fbp/cuda_fbp.h"

#include <fmt/format.h>
#include <oneapi/tbb/parallel_invoke.h>

#include <algorithm>
#include <utility>

#include "core/numbers.h"
#include "core/stopwatch.h"
#include "kernels/backprojection/cuda_backprojector.h"
#include "kernels/cuda/gpu_arrays.h"
#include "kernels/fbp/band_source.h"
#include "kernels/row_filter/cuda_row_filter.h"
#include "kernels/views/cuda_view_reader.h"

namespace conetrack {
namespace {

/// The kernels of one slab.
struct Stages {
    PanelStore store;
    std::string variant;
    double compile_seconds;
    CudaViewReader reader;
    CudaRowFilter row_filter;
    CudaBackprojector backprojector;
};

Stages build_stages(Gpu& gpu, const TuningStore& tuning, const FbpPlan& plan, const SlabJob& job) {
    const BackprojectionPlan& slab = job.backprojection;
    const StackShape shape = job.source->shape();
    const int batch_views = job.batch_views;
    const ShadowBounds bounds(slab);
    const PanelStore store = choose_panel_store(plan, slab, bounds, gpu.properties());
    const Tiling tiling(slab, bounds, store, gpu.properties());
    const Choice tile = tuning.choose(tiling.search_space());
    const Choice filter = tuning.choose(CudaRowFilter::search_space(plan.filter, gpu.properties()));
    const TiledKernel tiled = tiling.kernel(tile.parameters);

    const Stopwatch compiling;
    tbb::parallel_invoke([&] { gpu.prepare(tiled.spec); },
                         [&] { gpu.prepare(CudaRowFilter::spec(job.filter, store, filter.parameters)); },
                         [&] { CudaViewReader::prepare(gpu, *job.calibration, *job.correction, shape); });
    return {
        .store = store,
        .variant = fmt::format("{}, {}, {}, {}", describe(store.layout), gpu.specialises() ? "specialised" : "generic",
                               describe(tile.origin), tile.parameters.empty() ? "direct" : describe(tile.parameters)),
        .compile_seconds = compiling.seconds(),
        .reader = CudaViewReader(gpu, *job.calibration, *job.correction, shape, batch_views),
        .row_filter = CudaRowFilter(gpu, job.filter, store, batch_views, filter.parameters),
        .backprojector = CudaBackprojector(gpu, slab, store, tiled)};
}

/// One pass over the projections.
class SlabPass {
public:
    SlabPass(Gpu& gpu, Stages& stages, const BackprojectionPlan& slab, const StackShape& shape, int batch_views)
        : gpu_(&gpu),
          stages_(&stages),
          slices_(slab.size[2]),
          slice_bytes_(slab.slice_voxels() * sizeof(float)),
          panels_(gpu.allocate(batch_views * stages.store.view_bytes())),
          volume_(gpu.allocate(slices_ * slice_bytes_)),
          staging_(gpu, std::max(shape.view_bytes(), slice_bytes_)),
          work_(gpu.driver()) {}

    /// Waits for the GPU, and returns how many pixels it repaired.
    std::size_t add_views(const ProjectionSource& source, const std::function<void(int views_done)>& report) {
        work_.zero(volume_.address(), slices_ * slice_bytes_);
        return stages_->reader.read(
            source, staging_, work_, [this](const CudaViewReader::Batch& batch) { add_batch(batch); }, report);
    }

    void write(VolumeSink& sink, Bands slices) {
        staging_.download(work_, volume_.address(), slices, slice_bytes_, sink);
    }

    [[nodiscard]] double backprojection_seconds() const {
        double seconds = 0;
        for (const auto& [start, end] : timings_) {
            seconds += end.seconds_since(start);
        }
        return seconds;
    }

private:
    void add_batch(const CudaViewReader::Batch& batch) {
        const auto [line_integrals, peak, first_view, views] = batch;
        stages_->row_filter.run(work_, line_integrals, first_view, views, peak, panels_.address());
        const auto& [start, end] = timings_.emplace_back(Event(gpu_->driver(), true), Event(gpu_->driver(), true));
        work_.record(start);
        stages_->backprojector.run(work_, panels_.address(), first_view, views, peak, volume_.address());
        work_.record(end);
    }

    Gpu* gpu_;
    Stages* stages_;
    int slices_;
    std::size_t slice_bytes_;
    DeviceBuffer panels_;
    DeviceBuffer volume_;
    Staging staging_;
    std::vector<std::pair<Event, Event>> timings_;
    Stream work_;
};

}  // namespace

SlabTerms gpu_slab_terms(const FbpPlan& plan, std::size_t budget_bytes, const GpuProperties& gpu,
                         const TuningStore& tuning) {
    const BackprojectionPlan& whole = plan.backprojection;
    const auto bytes_needed = [&plan, &whole,
                               filter = tuning.choose(CudaRowFilter::search_space(plan.filter, gpu)).parameters](
                                  const Slab& slab, int batch_views) {
        const RowFilterPlan rows = filter_of(plan, slab);
        const PanelSize filtered{.columns = whole.panel.columns, .rows = slab.filtered.count};
        // Two raw batches, the line integrals and the filtered panels.
        const std::size_t view_bytes =
            3 * sizeof(float) * rows.read_pixels() +
            PanelStore::of(filtered, slab.folded ? SampleLayout::mirrored : SampleLayout::float32, 1).view_bytes();
        return batch_views * view_bytes + CudaRowFilter::memory_bytes(rows, batch_views, filter) +
               BandSource::calibration_bytes(plan, rows.read_pixels()) +
               sizeof(float) * whole.slice_voxels() * slab.slices.count;
    };
    // No slab's shadows move faster than the whole's, so each then has a tile.
    const bool folds = whole.is_mirror_symmetric() &&
                       choose_panel_store(plan, whole, ShadowBounds(whole), gpu).layout == SampleLayout::mirrored;
    return {.budget_bytes = budget_bytes,
            .depth_step = 64,
            .folds = folds,
            .bytes_needed = bytes_needed,
            .best_batch_views = divide_up(whole.view_count(), divide_up(whole.view_count(), max_batch_views))};
}

PanelStore choose_panel_store(const FbpPlan& plan, const BackprojectionPlan& slab, const ShadowBounds& bounds,
                              const GpuProperties& gpu) {
    const auto gain = static_cast<float>(plan.filter.gain / (bounds.min_depth() * bounds.min_depth()));
    if (plan.precision == Precision::half) {
        const auto layout = slab.is_mirror_symmetric() ? SampleLayout::mirrored : SampleLayout::value_and_slope;
        const auto store = PanelStore::of(slab.panel, layout, gain);
        if (Tiling(slab, bounds, store, gpu).has_tile()) {
            return store;
        }
    }
    return PanelStore::of(slab.panel, SampleLayout::float32, gain);
}

FbpReport run_cuda_fbp(Gpu& gpu, const TuningStore& tuning, std::size_t budget_bytes, const FbpPlan& plan,
                       const ProjectionSource& source, VolumeSink& sink, const Progress& progress) {
    SlabTerms terms = gpu_slab_terms(plan, budget_bytes, gpu.properties(), tuning);
    terms.reads_whole_views = dynamic_cast<const GpuArraySource*>(&source) != nullptr;
    const auto run_slab = [&](const SlabJob& job, const Progress& part) {
        // A slab's sizes follow the free memory, so kernels made for them would seldom serve again.
        const auto generic = gpu.generic_while(job.slab.slices.count < plan.backprojection.size[2]);
        Stages stages = build_stages(gpu, tuning, plan, job);
        SlabPass pass(gpu, stages, job.backprojection, job.source->shape(), job.batch_views);
        const double views = job.backprojection.view_count();
        const std::size_t repaired = pass.add_views(*job.source, [&](int done) { part.report({}, done / views); });
        pass.write(sink, job.slab.slices);
        return FbpReport{.variant = stages.variant,
                         .compile_seconds = stages.compile_seconds,
                         .backprojection_seconds = pass.backprojection_seconds(),
                         .repaired_pixels = repaired};
    };
    return run_in_slabs(plan, source, terms, run_slab, progress);
}

}  // namespace conetrack
