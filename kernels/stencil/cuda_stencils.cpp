#include "kernels/stencil/cuda_stencils.h"

#include <algorithm>

#include "kernels/cuda/trial.h"
#include "kernels/stencil/stencil_tiling.h"

namespace conetrack {

CudaStencils::CudaStencils(Gpu& gpu, TuningStore& tuning, const Stream& stream)
    : gpu_(&gpu), tuning_(&tuning), stream_(&stream), total_(gpu.allocate(sizeof(double))) {}

void CudaStencils::prepare(const AnyStencil& stencil, const StencilShape& shape) const {
    const StencilTiling tiling(stencil, shape);
    gpu_->prepare(tiling.spec(tuning_->choose(tiling.search_space()).parameters));
}

void CudaStencils::launch(const Ready& ready, const StencilCall& call) const {
    stream_->launch(ready.kernel, ready.launch, call.shape, call.stencil.settings, call.fields, total_.address());
}

double CudaStencils::run(const StencilCall& call) {
    const std::array key{call.stencil.index, call.shape.size_x, call.shape.size_y, call.shape.size_z};
    if (!ready_.contains(key)) {
        const StencilTiling tiling(call.stencil, call.shape);
        const Parameters parameters = tuning_->choose(tiling.search_space()).parameters;
        ready_.emplace(key, Ready{gpu_->kernel(tiling.spec(parameters), "apply"), tiling.launch(parameters)});
    }
    if (!call.stencil.sums) {
        launch(ready_.at(key), call);
        return 0;
    }
    double total = 0;
    stream_->zero(total_.address(), sizeof(total));
    launch(ready_.at(key), call);
    stream_->download(total_.address(), std::as_writable_bytes(std::span(&total, 1)));
    stream_->finish();
    return total;
}

TuningResult CudaStencils::tune(const AnyStencil& stencil, const StencilShape& shape, const Parameters& fixed,
                                const Progress& progress) {
    const StencilTiling tiling(stencil, shape);
    SearchSpace space = tiling.search_space();
    std::erase_if(space.candidates,
                  [&](const Parameters& candidate) { return !std::ranges::includes(candidate, fixed); });

    StencilCall call{.stencil = stencil, .shape = shape, .fields = {}};
    const std::size_t bytes = call.voxels() * sizeof(float);
    std::vector<DeviceBuffer> buffers{gpu_->allocate(bytes)};
    call.fields.result = std::bit_cast<float*>(buffers.back().address());
    for (int argument = 0; argument < stencil.arguments; ++argument) {
        call.fields.arguments[argument] = std::bit_cast<float*>(buffers.emplace_back(gpu_->allocate(bytes)).address());
    }
    const auto run = [&](const Parameters& parameters, bool is_first = false) {
        for (int argument = 0; argument < stencil.arguments; ++argument) {
            if (is_first || stencil.updates.at(argument)) {
                fill_with_noise(*stream_, buffers[argument + 1], bytes, argument);
            }
        }
        const Ready ready{gpu_->kernel(tiling.spec(parameters), "apply"), tiling.launch(parameters)};
        return time_kernels(*gpu_, *stream_, buffers.front(), bytes, [&] { launch(ready, call); });
    };
    TuningResult result =
        search(space,
               {.build = [&](const Parameters& parameters) { gpu_->prepare(tiling.spec(parameters)); },
                .run = run,
                .reference = run(space.default_choice, true).output,
                .tolerance = 1e-4},
               progress);
    tuning_->store(result);
    ready_.clear();
    return result;
}

}  // namespace conetrack
