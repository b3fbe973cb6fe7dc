#include "kernels/workspace/cpu_workspace.h"

#include <oneapi/tbb/blocked_range2d.h>
#include <oneapi/tbb/parallel_for.h>

#include <algorithm>

#include "kernels/device.h"
#include "kernels/rebinning/rebinning.h"
#include "kernels/sheets/cpu_sheets.h"
#include "kernels/sheets/sheets_simd.h"
#include "kernels/stencil/stencil_simd.h"

namespace conetrack {
namespace {

class CpuWorkspace final : public Workspace {
public:
    CpuWorkspace(SimdTarget target, const Device& device) : target_(target), device_(&device) {}

    void check_room(double bytes, std::string_view purpose) const override { device_->check_host_room(bytes, purpose); }

    Field allocate(const FieldSize& size) override {
        constexpr std::size_t guard = InputSheet::overread;  // Kernels read whole vectors past a field's ends.
        const auto buffer = std::make_shared<Buffer<float>>(Field(size, nullptr).count() + 2 * guard);
        return {size, {buffer, buffer->data() + guard}};
    }

    void upload(std::span<const float> values, const Field& field) override {
        const std::size_t count = field.slice_count();
        tbb::parallel_for(0, field.size()[2],
                          [&](int z) { std::copy_n(values.data() + z * count, count, field.data() + z * count); });
    }

    void download(const Field& field, VolumeSink& sink) override {
        tbb::parallel_for(0, field.size()[2],
                          [&](int z) { sink.write_slice(z, {field.slices(z, 1).data(), field.slice_count()}); });
    }

    void copy(const Field& from, const Field& to) override { upload({from.data(), from.count()}, to); }

    void transpose(const Field& from, std::size_t row_length, const Field& to) override {
        const std::size_t rows = from.count() / row_length;
        const float* const source = from.data();
        float* const target = to.data();
        const auto move_square = [=](const tbb::blocked_range2d<std::size_t>& square) {
            for (std::size_t column = square.cols().begin(); column < square.cols().end(); ++column) {
                for (std::size_t row = square.rows().begin(); row < square.rows().end(); ++row) {
                    target[column * rows + row] = source[row * row_length + column];
                }
            }
        };
        tbb::parallel_for(tbb::blocked_range2d<std::size_t>(0, rows, 64, 0, row_length, 64), move_square,
                          tbb::simple_partitioner());
    }

    void finish() override {}

    std::size_t rebin(const RebinningPlan& plan, const ProjectionSource& source, const Field& sums,
                      const Field& weights, const Progress& progress) override {
        return rebin_on_cpu(target_, plan, source, sums, weights, progress);
    }

    std::unique_ptr<ProjectorPair> projector_pair(const SheetPlan& plan, const Progress& progress) override {
        return make_cpu_pair(target_, plan, progress);
    }

protected:
    double run(const StencilCall& call) override { return run_stencil_on_cpu(target_, call); }

private:
    SimdTarget target_;
    const Device* device_;
};

}  // namespace

std::unique_ptr<Workspace> make_cpu_workspace(SimdTarget target, const Device& device) {
    return std::make_unique<CpuWorkspace>(target, device);
}

}  // namespace conetrack
