#include "kernels/fbp/cuda_fbp.h"

#include <fmt/format.h>
#include <oneapi/tbb/parallel_invoke.h>

#include <algorithm>
#include <utility>

#include "core/stopwatch.h"
#include "kernels/backprojection/cuda_backprojector.h"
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

Stages build_stages(Gpu& gpu, const TuningStore& tuning, const FbpPlan& plan, const BackprojectionPlan& slab,
                    const StackShape& shape, int batch_views) {
    const ShadowBounds bounds(slab);
    const PanelStore store = choose_panel_store(plan, slab, bounds, gpu.properties());
    const Tiling tiling(slab, bounds, store, gpu.properties());
    const Choice tile = tuning.choose(tiling.search_space());
    const Choice filter = tuning.choose(CudaRowFilter::search_space(plan.filter, gpu.properties()));
    const TiledKernel tiled = tiling.kernel(tile.parameters);

    const Stopwatch compiling;
    tbb::parallel_invoke([&] { gpu.prepare(tiled.spec); },
                         [&] { gpu.prepare(CudaRowFilter::spec(plan.filter, store, filter.parameters)); },
                         [&] { CudaViewReader::prepare(gpu, plan.calibration, plan.correction, shape); });
    return {
        .store = store,
        .variant = fmt::format("{}, {}, {}, {}", describe(store.layout), gpu.specialises() ? "specialised" : "generic",
                               describe(tile.origin), tile.parameters.empty() ? "direct" : describe(tile.parameters)),
        .compile_seconds = compiling.seconds(),
        .reader = CudaViewReader(gpu, plan.calibration, plan.correction, shape, batch_views),
        .row_filter = CudaRowFilter(gpu, plan.filter, store, batch_views, filter.parameters),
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

    void write(VolumeSink& sink, int first_z) {
        staging_.download(work_, volume_.address(), slices_, slice_bytes_, [&](int z, std::span<std::byte> bytes) {
            sink.write_slice(first_z + z, {reinterpret_cast<const float*>(bytes.data()), bytes.size() / sizeof(float)});
        });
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

GpuSchedule GpuSchedule::of(const FbpPlan& plan, std::size_t budget_bytes) {
    const std::size_t image_bytes = plan.filter.panel.pixels() * sizeof(float);
    // Two raw batches, the line integrals and the filtered panels.
    const std::size_t view_bytes =
        3 * image_bytes + PanelStore::of(plan.backprojection.panel, SampleLayout::float32, 1).view_bytes();
    const int views = plan.backprojection.view_count();
    const auto fitting = static_cast<int>(std::clamp<std::size_t>(budget_bytes / 4 / view_bytes, 1, max_batch_views));
    const int batch_views = divide_up(views, divide_up(views, fitting));
    // The filter's own memory, for a chunk of at most one batch.
    const std::size_t chunk_bytes =
        batch_views * (image_bytes + sizeof(float) * plan.filter.fft_length() * (plan.filter.panel.rows + 1));
    return {.batch_views = batch_views,
            .slabs = Slabs(plan.backprojection, budget_bytes, batch_views * view_bytes + chunk_bytes)};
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
    const auto [batch_views, slabs] = GpuSchedule::of(plan, budget_bytes);
    FbpReport report{.variant = {}, .slabs = slabs.count()};
    for (int slab = 0; slab < slabs.count(); ++slab) {
        slabs.report(progress, slab, 0);
        const BackprojectionPlan part = plan.backprojection.slab(slabs.first_z(slab), slabs.depth(slab));
        Stages stages = build_stages(gpu, tuning, plan, part, source.shape(), batch_views);
        report.compile_seconds += stages.compile_seconds;
        report.variant = stages.variant;

        SlabPass pass(gpu, stages, part, source.shape(), batch_views);
        report.repaired_pixels =
            pass.add_views(source, [&](int views_done) { slabs.report(progress, slab, views_done); });
        pass.write(sink, slabs.first_z(slab));
        report.backprojection_seconds += pass.backprojection_seconds();
        slabs.report(progress, slab, part.view_count());
    }
    return report;
}

}  // namespace conetrack
