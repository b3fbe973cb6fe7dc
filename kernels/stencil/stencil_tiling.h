#pragma once

#include "kernels/cuda/gpu_properties.h"
#include "kernels/specialiser/tuner.h"
#include "kernels/stencil/stencil_call.h"

namespace conetrack {

/// The ways to run a stencil on a GPU. It needs no GPU to answer.
class StencilTiling {
public:
    StencilTiling(const AnyStencil& stencil, const StencilShape& shape) : stencil_(stencil), shape_(shape) {}

    [[nodiscard]] SearchSpace search_space() const;
    [[nodiscard]] KernelSpec spec(const Parameters& parameters) const;
    [[nodiscard]] Launch launch(const Parameters& parameters) const;

private:
    /// The voxels that a thread loads at once.
    [[nodiscard]] int run() const { return shape_.size_x % 4 == 0 ? 4 : 1; }
    [[nodiscard]] std::array<int, 2> tile(const Parameters& parameters) const;
    [[nodiscard]] bool fits(const Parameters& parameters) const;

    AnyStencil stencil_;
    StencilShape shape_;
};

}  // namespace conetrack
