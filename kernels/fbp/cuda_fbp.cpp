#include "kernels/fbp/cuda_fbp.h"

#include <fmt/format.h>
#include <oneapi/tbb/parallel_invoke.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <utility>

#include "core/stopwatch.h"
#include "kernels/backprojection/cuda_backprojector.h"
#include "kernels/correction/cuda_correction.h"
#include "kernels/cuda/staging.h"
#include "kernels/line_integrals/cuda_line_integrals.h"
#include "kernels/row_filter/cuda_row_filter.h"

namespace conetrack {
namespace {

/// The kernels of one slab.
struct Stages {
    PanelStore store;
    std::string variant;
    double compile_seconds;
    CudaLineIntegrals line_integrals;
    std::optional<CudaCorrection> correction;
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
                         [&] { gpu.prepare(CudaLineIntegrals::spec(plan.calibration, shape)); },
                         [&] {
                             if (!plan.correction.is_empty()) {
                                 gpu.prepare(CudaCorrection::spec(plan.correction));
                             }
                         });
    return {
        .store = store,
        .variant = fmt::format("{}, {}, {}, {}", describe(store.layout), gpu.specialises() ? "specialised" : "generic",
                               describe(tile.origin), tile.parameters.empty() ? "direct" : describe(tile.parameters)),
        .compile_seconds = compiling.seconds(),
        .line_integrals = CudaLineIntegrals(gpu, plan.calibration, shape),
        .correction = plan.correction.is_empty() ? std::nullopt
                                                 : std::optional(CudaCorrection(gpu, plan.correction, batch_views)),
        .row_filter = CudaRowFilter(gpu, plan.filter, store, batch_views, filter.parameters),
        .backprojector = CudaBackprojector(gpu, slab, store, tiled)};
}

/// One pass over the projections. While one batch is filtered and backprojected, the next is read and uploaded.
class SlabPass {
public:
    SlabPass(Gpu& gpu, const Stages& stages, const BackprojectionPlan& slab, const StackShape& shape, int batch_views)
        : gpu_(&gpu),
          stages_(&stages),
          shape_(shape),
          batch_views_(batch_views),
          slices_(slab.size[2]),
          slice_bytes_(slab.slice_voxels() * sizeof(float)),
          raw_{gpu.allocate(batch_views * shape.view_bytes()), gpu.allocate(batch_views * shape.view_bytes())},
          line_integrals_(gpu.allocate(batch_views * shape.panel.pixels() * sizeof(float))),
          panels_(gpu.allocate(batch_views * stages.store.view_bytes())),
          volume_(gpu.allocate(slices_ * slice_bytes_)),
          peak_(gpu.allocate(sizeof(float))),
          repair_counts_(gpu.allocate(shape.views * sizeof(std::uint32_t))),
          staging_(gpu, std::max(shape.view_bytes(), slice_bytes_)),
          uploaded_(gpu.driver()),
          consumed_{Event(gpu.driver()), Event(gpu.driver())},
          copies_(gpu.driver()),
          work_(gpu.driver()) {}

    void add_views(const ProjectionSource& source, const std::function<void(int views_done)>& report) {
        work_.zero(volume_.address(), slices_ * slice_bytes_);
        work_.zero(repair_counts_.address(), shape_.views * sizeof(std::uint32_t));
        const auto read = [&](int view, std::span<std::byte> pixels) { source.read_view(view, pixels); };
        staging_.upload(copies_, shape_.views, shape_.view_bytes(), batch_views_, read,
                        [&](Staging::Piece piece, std::span<const std::byte> bytes) {
                            send(piece, bytes);
                            report(piece.first);
                        });
    }

    /// Waits for the GPU, and returns how many pixels it repaired.
    [[nodiscard]] std::size_t check_views(const ProjectionSource& source) const {
        std::vector<std::uint32_t> counts(shape_.views);
        work_.download(repair_counts_.address(), std::as_writable_bytes(std::span(counts)));
        work_.finish();
        std::size_t repaired = 0;
        for (int view = 0; view < shape_.views; ++view) {
            check_usable(source, view, counts[view]);
            repaired += counts[view];
        }
        return repaired;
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
    void send(Staging::Piece piece, std::span<const std::byte> bytes) {
        const int place = piece.first % batch_views_;
        const int half = piece.first / batch_views_ % 2;
        if (place == 0) {
            copies_.wait_for(consumed_.at(half));
        }
        copies_.upload(bytes, raw_.at(half).address() + place * shape_.view_bytes());
        if (place + piece.count == batch_views_ || piece.first + piece.count == shape_.views) {
            copies_.record(uploaded_);
            work_.wait_for(uploaded_);
            run_batch(half, piece.first - place, place + piece.count);
        }
    }

    void run_batch(int half, int first_view, int views) {
        stages_->line_integrals.run(work_, raw_.at(half).address(), first_view, views, line_integrals_.address(),
                                    peak_.address(), repair_counts_.address() + first_view * sizeof(std::uint32_t));
        work_.record(consumed_.at(half));
        if (const auto& correction = stages_->correction) {
            correction->run(work_, line_integrals_.address(), views, line_integrals_.address(), peak_.address());
        }
        stages_->row_filter.run(work_, line_integrals_.address(), first_view, views, peak_.address(),
                                panels_.address());
        const auto& [start, end] = timings_.emplace_back(Event(gpu_->driver(), true), Event(gpu_->driver(), true));
        work_.record(start);
        stages_->backprojector.run(work_, panels_.address(), first_view, views, peak_.address(), volume_.address());
        work_.record(end);
    }

    Gpu* gpu_;
    const Stages* stages_;
    StackShape shape_;
    int batch_views_;
    int slices_;
    std::size_t slice_bytes_;
    std::array<DeviceBuffer, 2> raw_;
    DeviceBuffer line_integrals_;
    DeviceBuffer panels_;
    DeviceBuffer volume_;
    DeviceBuffer peak_;
    DeviceBuffer repair_counts_;
    Staging staging_;
    Event uploaded_;
    std::array<Event, 2> consumed_;
    std::vector<std::pair<Event, Event>> timings_;
    Stream copies_;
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
        const Stages stages = build_stages(gpu, tuning, plan, part, source.shape(), batch_views);
        report.compile_seconds += stages.compile_seconds;
        report.variant = stages.variant;

        SlabPass pass(gpu, stages, part, source.shape(), batch_views);
        pass.add_views(source, [&](int views_done) { slabs.report(progress, slab, views_done); });
        report.repaired_pixels = pass.check_views(source);
        pass.write(sink, slabs.first_z(slab));
        report.backprojection_seconds += pass.backprojection_seconds();
        slabs.report(progress, slab, part.view_count());
    }
    return report;
}

}  // namespace conetrack
