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

/// A large slab's last batches wait, and are then added part by part, so that one part leaves while the next is made.
/// Adding this many takes about as long as leaving.
int waiting_batches(std::size_t volume_bytes) {
    return volume_bytes >= (1U << 30U) ? 4 : 0;
}

std::size_t volume_bytes(const BackprojectionPlan& plan, const Slab& slab) {
    return sizeof(float) * plan.slice_voxels() * slab.slices.count;
}

/// One pass over the projections.
class SlabPass {
public:
    SlabPass(Gpu& gpu, Stages& stages, const SlabJob& job, DeviceBuffer volume)
        : gpu_(&gpu),
          stages_(&stages),
          job_(&job),
          slice_bytes_(job.backprojection.slice_voxels() * sizeof(float)),
          batch_bytes_(job.batch_views * stages.store.view_bytes()),
          waiting_batches_(waiting_batches(volume_bytes(job.backprojection, job.slab))),
          panels_(gpu.allocate(std::max(waiting_batches_, 1) * batch_bytes_)),
          peaks_(gpu.allocate(waiting_batches_ * sizeof(float))),
          volume_(std::move(volume)),
          staging_(gpu, std::max(job.source->shape().view_bytes(), slice_bytes_)),
          work_(gpu.driver()),
          copies_(gpu.driver()) {}

    /// Waits for the GPU, and returns how many pixels it repaired.
    std::size_t add_views(const std::function<void(int views_done)>& report) {
        work_.zero(volume_.address(), job_->slab.slices.count * slice_bytes_);
        return stages_->reader.read(
            *job_->source, staging_, work_, [this](const CudaViewReader::Batch& batch) { add_batch(batch); }, report);
    }

    void write(VolumeSink& sink) {
        const Bands slab = job_->slab.slices;
        if (waiting_.empty()) {
            staging_.download(work_, volume_.address(), slab, slice_bytes_, sink);
            return;
        }
        const int parts = std::min(stages_->backprojector.most_parts(), 8);
        std::vector<Event> finished;
        for (int part = 0; part < parts; ++part) {
            for (const Filtered& batch : waiting_) {
                backproject(batch, {.index = part, .count = parts});
            }
            work_.record(finished.emplace_back(gpu_->driver()));
        }
        for (int part = 0; part < parts; ++part) {
            copies_.wait_for(finished[part]);
            for (const Bands run : stages_->backprojector.slices_of({.index = part, .count = parts})) {
                staging_.download(copies_, volume_.address() + run.first * slice_bytes_,
                                  {.first = slab.place(run.first), .count = run.count}, slice_bytes_, sink);
            }
        }
    }

    [[nodiscard]] double backprojection_seconds() const {
        double seconds = 0;
        for (const auto& [start, end] : timings_) {
            seconds += end.seconds_since(start);
        }
        return seconds;
    }

private:
    struct Filtered {
        CUdeviceptr panels;
        CUdeviceptr peak;
        int first_view;
        int views;
    };

    void add_batch(const CudaViewReader::Batch& batch) {
        const auto [line_integrals, peak, first_view, views] = batch;
        const CUdeviceptr panels = panels_.address() + waiting_.size() * batch_bytes_;
        stages_->row_filter.run(work_, line_integrals, first_view, views, peak, panels);
        if (job_->backprojection.view_count() - first_view > waiting_batches_ * job_->batch_views) {
            backproject({panels, peak, first_view, views}, {});
            return;
        }
        const CUdeviceptr kept_peak = peaks_.address() + waiting_.size() * sizeof(float);
        work_.copy(peak, kept_peak, sizeof(float));
        waiting_.push_back({panels, kept_peak, first_view, views});
    }

    void backproject(const Filtered& batch, Share part) {
        const auto& [start, end] = timings_.emplace_back(Event(gpu_->driver(), true), Event(gpu_->driver(), true));
        work_.record(start);
        stages_->backprojector.run(work_, batch.panels, batch.first_view, batch.views, batch.peak, volume_.address(),
                                   part);
        work_.record(end);
    }

    Gpu* gpu_;
    Stages* stages_;
    const SlabJob* job_;
    std::size_t slice_bytes_;
    std::size_t batch_bytes_;
    int waiting_batches_;
    DeviceBuffer panels_;
    DeviceBuffer peaks_;
    DeviceBuffer volume_;
    Staging staging_;
    std::vector<Filtered> waiting_;
    std::vector<std::pair<Event, Event>> timings_;
    Stream work_;
    Stream copies_;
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
            std::max(waiting_batches(volume_bytes(whole, slab)), 1) *
                PanelStore::of(filtered, slab.folded ? SampleLayout::mirrored : SampleLayout::float32, 1).view_bytes();
        return batch_views * view_bytes + CudaRowFilter::memory_bytes(rows, batch_views, filter) +
               BandSource::calibration_bytes(plan, rows.read_pixels()) + volume_bytes(whole, slab);
    };
    // No slab's shadows move faster than the whole's, so each then has a tile.
    const bool folds = whole.is_mirror_symmetric() &&
                       choose_panel_store(plan, whole, ShadowBounds(whole), gpu).layout == SampleLayout::mirrored;
    return {.budget_bytes = budget_bytes,
            .depth_step = 64,
            .folds = folds,
            .bytes_needed = bytes_needed,
            .best_batch_views = even_batch(whole.view_count(), max_batch_views)};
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
        // First, since it is then the last slab's, if that was as deep.
        DeviceBuffer volume = gpu.allocate(volume_bytes(job.backprojection, job.slab));
        Stages stages = build_stages(gpu, tuning, plan, job);
        SlabPass pass(gpu, stages, job, std::move(volume));
        const double views = job.backprojection.view_count();
        const std::size_t repaired = pass.add_views([&](int done) { part.report({}, done / views); });
        pass.write(sink);
        return FbpReport{.variant = stages.variant,
                         .compile_seconds = stages.compile_seconds,
                         .backprojection_seconds = pass.backprojection_seconds(),
                         .repaired_pixels = repaired};
    };
    return run_in_slabs(plan, source, terms, run_slab, progress);
}

}  // namespace conetrack
