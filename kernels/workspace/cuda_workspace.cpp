#include "kernels/workspace/cuda_workspace.h"

#include <fmt/format.h>
#include <oneapi/tbb/parallel_for_each.h>

#include <algorithm>

#include "core/memory.h"
#include "core/numbers.h"
#include "kernels/cuda/staging.h"
#include "kernels/rebinning/rebinning.h"
#include "kernels/sheets/cuda_sheets.h"
#include "kernels/stencil/cuda_stencils.h"

namespace conetrack {
namespace {

StencilShape shape_of(const FieldSize& size) {
    return {.size_x = size[0], .size_y = size[1], .size_z = size[2]};
}

class CudaWorkspace final : public Workspace {
public:
    CudaWorkspace(Gpu& gpu, TuningStore& tuning, std::size_t budget_bytes)
        : gpu_(&gpu),
          tuning_(&tuning),
          budget_bytes_(static_cast<double>(budget_bytes)),
          stream_(gpu.driver()),
          stencils_(gpu, tuning, stream_) {}

    void check_room(double bytes, std::string_view purpose) const override {
        if (bytes > budget_bytes_) {
            throw LimitError(fmt::format(
                "{} needs {} of the GPU's memory, and may take {}; take fewer or larger voxels, or --device cpu",
                purpose, memory_text(bytes), memory_text(budget_bytes_)));
        }
    }

    Field allocate(const FieldSize& size) override {
        const std::size_t bytes = Field(size, nullptr).count() * sizeof(float);
        const DeviceBuffer buffer = gpu_->allocate(bytes);
        stream_.zero(buffer.address(), bytes);
        // The memory's next user may be on another stream.
        return {size, {std::bit_cast<float*>(buffer.address()), [this, buffer](float*) { stream_.drain(); }}};
    }

    void upload(std::span<const float> values, const Field& field) override {
        const std::size_t slice_bytes = field.slice_count() * sizeof(float);
        Staging(*gpu_, slice_bytes)
            .upload(
                stream_, field.size()[2], slice_bytes, field.size()[2],
                [&](int z, std::span<std::byte> bytes) {
                    std::ranges::copy(std::as_bytes(values).subspan(z * slice_bytes, slice_bytes), bytes.begin());
                },
                [&](Staging::Piece piece, std::span<const std::byte> bytes) {
                    stream_.upload(bytes, field.address() + piece.first * slice_bytes);
                });
        finish();
    }

    void download(const Field& field, VolumeSink& sink) override {
        const std::size_t slice_bytes = field.slice_count() * sizeof(float);
        Staging(*gpu_, slice_bytes).download(stream_, field.address(), {.count = field.size()[2]}, slice_bytes, sink);
    }

    void copy(const Field& from, const Field& to) override {
        stream_.copy(from.address(), to.address(), from.count() * sizeof(float));
    }

    void transpose(const Field& from, std::size_t row_length, const Field& to) override {
        constexpr std::size_t side = 32;
        const std::size_t rows = from.count() / row_length;
        stream_.launch(
            gpu_->kernel(transpose_spec(), "transpose"),
            {.blocks = {static_cast<int>(divide_up(rows, side) * divide_up(row_length, side)), 1, 1}, .threads = 256},
            from.address(), rows, row_length, to.address());
    }

    void finish() override { stream_.finish(); }

    std::size_t rebin(const RebinningPlan& plan, const ProjectionSource& source, const Field& sums,
                      const Field& weights, const Progress& progress) override {
        return rebin_on_gpu(*gpu_, stream_, plan, source, sums, weights, progress);
    }

    std::unique_ptr<ProjectorPair> projector_pair(const SheetPlan& plan, const Progress& /*progress*/) override {
        return make_cuda_pair(*gpu_, *tuning_, stream_, plan);
    }

    void prepare(std::span<const AnyStencil> stencils, const FieldSize& size) override {
        tbb::parallel_for_each(stencils,
                               [&](const AnyStencil& stencil) { stencils_.prepare(stencil, shape_of(size)); });
    }

    std::optional<TuningResult> tune(const AnyStencil& stencil, const FieldSize& size, const Parameters& fixed,
                                     const Progress& progress) override {
        return stencils_.tune(stencil, shape_of(size), fixed, progress);
    }

protected:
    double run(const StencilCall& call) override { return stencils_.run(call); }

private:
    Gpu* gpu_;
    TuningStore* tuning_;
    double budget_bytes_;
    Stream stream_;
    CudaStencils stencils_;
};

}  // namespace

KernelSpec transpose_spec() {
    return {.source = "kernels/workspace/transpose.cu"};
}

std::unique_ptr<Workspace> make_cuda_workspace(Gpu& gpu, TuningStore& tuning, std::size_t budget_bytes) {
    gpu.bind();
    return std::make_unique<CudaWorkspace>(gpu, tuning, budget_bytes);
}

}  // namespace conetrack
