#include "kernels/sheets/cuda_sheets.h"

#include <oneapi/tbb/parallel_for.h>

#include <algorithm>
#include <array>

#include "kernels/cuda/trial.h"
#include "kernels/sheets/sheet_tiling.h"

namespace conetrack {
namespace {

class CudaPair final : public ProjectorPair {
public:
    CudaPair(Gpu& gpu, TuningStore& tuning, const Stream& stream, const SheetPlan& plan)
        : gpu_(&gpu),
          tuning_(&tuning),
          stream_(&stream),
          shape_(plan.shape),
          view_count_(plan.view_count()),
          tilings_{SheetTiling(plan, false), SheetTiling(plan, true)},
          views_(gpu.upload(plan.views)),
          spans_(gpu.upload(plan.spans)) {
        load_kernels();
    }

    void forward(const Field& volume, int first_view, const Field& views) override {
        run(directions_[0], first_view, views.size()[2], volume.address(), views.address());
    }

    void adjoint(const Field& views, int first_view, const Field& volume) override {
        run(directions_[1], first_view, views.size()[2], views.address(), volume.address());
    }

    std::vector<TuningResult> tune(const Progress& progress) override {
        const int count = std::min(view_count_, 96);
        const std::array bytes{sizeof(float) * shape_.size_x * shape_.size_y * shape_.size_z,
                               sizeof(float) * shape_.columns * shape_.rows * count};
        const std::array buffers{gpu_->allocate(bytes[0]), gpu_->allocate(bytes[1])};
        std::vector<TuningResult> results;
        for (const int from : {0, 1}) {
            fill_with_noise(*stream_, buffers.at(from), bytes.at(from), from);
            const DeviceBuffer& output = buffers.at(1 - from);
            const auto trial = [&](const Parameters& parameters) {
                const Direction variant = direction(from, parameters);
                return time_kernels(*gpu_, *stream_, output, bytes.at(1 - from),
                                    [&] { run(variant, 0, count, buffers.at(from).address(), output.address()); });
            };
            const SheetTiling& tiling = tilings_.at(from);
            const SearchSpace space = tiling.search_space();
            tuning_->store(results.emplace_back(
                search(space,
                       {.build = [&](const Parameters& parameters) { gpu_->prepare(tiling.spec(parameters)); },
                        .run = trial,
                        .reference = trial(space.default_choice).output,
                        .tolerance = 1e-3},
                       progress)));
        }
        load_kernels();
        return results;
    }

private:
    struct Direction {
        int is_adjoint;
        Parameters parameters;
        Kernel kernel;
    };

    [[nodiscard]] Direction direction(int is_adjoint, const Parameters& parameters) const {
        return {is_adjoint, parameters, gpu_->kernel(tilings_.at(is_adjoint).spec(parameters), "sum_sheets")};
    }

    void load_kernels() {
        const auto chosen = [&](int index) { return tuning_->choose(tilings_.at(index).search_space()).parameters; };
        tbb::parallel_for(0, 2, [&](int index) { gpu_->prepare(tilings_.at(index).spec(chosen(index))); });
        directions_ = {direction(0, chosen(0)), direction(1, chosen(1))};
    }

    void run(const Direction& direction, int first_view, int count, CUdeviceptr input, CUdeviceptr output) const {
        const SheetTiling& tiling = tilings_.at(direction.is_adjoint);
        for (int axis = 0; axis <= direction.is_adjoint; ++axis) {
            const Launch launch =
                direction.is_adjoint != 0
                    ? tiling.launch(direction.parameters, shape_.planes(axis), shape_.plane_width(axis))
                    : tiling.launch(direction.parameters, count, shape_.columns);
            stream_->launch(direction.kernel, launch, shape_, views_.address() + first_view * sizeof(SheetView), count,
                            axis, spans_.address(), input, output);
        }
    }

    Gpu* gpu_;
    TuningStore* tuning_;
    const Stream* stream_;
    SheetShape shape_;
    int view_count_;
    std::array<SheetTiling, 2> tilings_;
    DeviceBuffer views_;
    DeviceBuffer spans_;
    std::vector<Direction> directions_;
};

}  // namespace

std::unique_ptr<ProjectorPair> make_cuda_pair(Gpu& gpu, TuningStore& tuning, const Stream& stream,
                                              const SheetPlan& plan) {
    return std::make_unique<CudaPair>(gpu, tuning, stream, plan);
}

}  // namespace conetrack
