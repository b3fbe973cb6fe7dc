#include "kernels/slices/cuda_resident_scan.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/stopwatch.h"
#include "kernels/correction/cuda_correction.h"
#include "kernels/cuda/staging.h"
#include "kernels/row_filter/cuda_row_filter.h"

namespace conetrack {
namespace {

constexpr int tile_across = 32;
constexpr int tile_down = 4;

class CudaResidentScan final : public ResidentScan {
public:
    CudaResidentScan(Gpu& gpu, const TuningStore& tuning, const ProjectionSource& line_integrals,
                     const Progress& progress)
        : gpu_(&gpu),
          tuning_(&tuning),
          views_(line_integrals.shape().views),
          values_(gpu.allocate(views_ * line_integrals.shape().view_bytes())),
          peak_(gpu.upload(std::vector{panel_scale(1, 1)})),  // With a gain of 1, this leaves the panels unscaled.
          stream_(gpu.driver()) {
        const std::size_t view_bytes = line_integrals.shape().view_bytes();
        Staging(gpu, view_bytes)
            .upload(
                stream_, views_, view_bytes, views_,
                [&](int view, std::span<std::byte> pixels) { line_integrals.read_view(view, pixels); },
                [&](Staging::Piece piece, std::span<const std::byte> bytes) {
                    stream_.upload(bytes, values_.address() + piece.first * view_bytes);
                    progress.report("Loading", static_cast<double>(piece.first + piece.count) / views_);
                });
        stream_.finish();
    }

    void filter(const CorrectionPlan& correction, const RowFilterPlan& plan, const Progress& /*progress*/) override {
        const auto store =
            PanelStore::of({.columns = plan.filtered_columns, .rows = plan.panel.rows}, SampleLayout::float32, 1);
        if (store.view_bytes() != store_.view_bytes()) {
            store_ = {};
            panels_ = {};
            panels_ = gpu_->allocate(views_ * store.view_bytes());
        }
        store_ = store;
        const Choice choice = tuning_->choose(CudaRowFilter::search_space(plan, gpu_->properties()));
        const Stopwatch compiling;
        gpu_->prepare(CudaRowFilter::spec(plan, store_, choice.parameters));
        gpu_->prepare(slices_spec());
        if (!correction.is_empty()) {
            gpu_->prepare(CudaCorrection::spec(correction));
        }
        report_.compile_seconds += compiling.seconds();
        report_.variant = fmt::format("slices, float32; filter {}", describe(choice.origin));
        const CudaRowFilter filter(*gpu_, plan, store_, views_, choice.parameters);
        if (!correction.is_empty()) {
            correct_and_filter(correction, filter);
            return;
        }
        filter.run(stream_, values_.address(), 0, views_, peak_.address(), panels_.address());
        stream_.finish();
    }

    SliceImages backproject(const BackprojectionPlan& plan, const VoxelIndex& through,
                            const Progress& /*progress*/) override {
        const Stopwatch stopwatch;
        const auto [x, y, z] = plan.size;
        SliceImages images{Image(z, y), Image(z, x), Image(y, x)};
        const std::span result = gpu_->pinned(sizeof(float) * (images[0].size() + images[1].size() + images[2].size()));
        const DeviceBuffer views = gpu_->upload(plan.views);
        const DeviceBuffer visible = gpu_->upload(plan.visible);
        const BackprojectionShape shape{.size_x = x,
                                        .size_y = y,
                                        .size_z = z,
                                        .stored_columns = store_.columns,
                                        .stored_rows = store_.rows,
                                        .patch_pitch = 0,
                                        .patch_rows = 0};
        stream_.launch(gpu_->kernel(slices_spec(), "backproject_slices"),
                       {.blocks = {divide_up(std::max(x, y), tile_across), divide_up(std::max(y, z), tile_down), 3},
                        .threads = tile_across * tile_down},
                       shape, views.address(), views_, panels_.address(), visible.address(), through,
                       std::bit_cast<CUdeviceptr>(result.data()));
        stream_.finish();
        const auto* next = reinterpret_cast<const float*>(result.data());
        for (Image& image : images) {
            std::copy_n(next, image.size(), image.data());
            next += image.size();
        }
        report_.backprojection_seconds = stopwatch.seconds();
        return images;
    }

    [[nodiscard]] FbpReport report() const override { return report_; }

private:
    void correct_and_filter(const CorrectionPlan& plan, const CudaRowFilter& filter) {
        // Scatter takes one block a view, so a batch should about fill the GPU.
        const int batch_views = std::min(round_up(std::clamp(views_ / 6, 1, 128), filter.chunk_views()), views_);
        const std::size_t view_bytes = plan.panel.pixels() * sizeof(float);
        const DeviceBuffer corrected = gpu_->allocate(batch_views * view_bytes);
        const CudaCorrection correction(*gpu_, plan, batch_views);
        for (int first = 0; first < views_; first += batch_views) {
            const int count = std::min(batch_views, views_ - first);
            correction.run(stream_, values_.address() + first * view_bytes, count, corrected.address(), 0);
            filter.run(stream_, corrected.address(), first, count, peak_.address(),
                       panels_.address() + first * store_.view_bytes());
        }
        stream_.finish();
    }

    Gpu* gpu_;
    const TuningStore* tuning_;
    int views_;
    DeviceBuffer values_;
    DeviceBuffer peak_;
    DeviceBuffer panels_;
    PanelStore store_;
    FbpReport report_;
    Stream stream_;
};

}  // namespace

KernelSpec slices_spec() {
    return {.source = "kernels/slices/slices.cu",
            .constants = {{"tile_across", tile_across}, {"tile_down", tile_down}}};
}

std::unique_ptr<ResidentScan> keep_on_gpu(Gpu& gpu, const TuningStore& tuning, const ProjectionSource& line_integrals,
                                          const Progress& progress) {
    return std::make_unique<CudaResidentScan>(gpu, tuning, line_integrals, progress);
}

}  // namespace conetrack
