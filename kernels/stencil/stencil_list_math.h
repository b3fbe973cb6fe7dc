#pragma once

#include "kernels/stencil/smoothing_math.h"
#include "kernels/stencil/solver_steps_math.h"

namespace conetrack {

template <class... Stencil>
struct StencilList {};

/// Every stencil that devices can run.
using Stencils =
    StencilList<Heat7, Heat19, Heat13, Diffusion, Combination, Product, Quotient, Larger, IsZero, SquaredNorm,
                WeightedNorm, WeighResidual, Change, Descent, Filling, TvDescent, SpaceTimeDescent>;

template <int index, class First, class... Rest>
constexpr auto stencil_at(StencilList<First, Rest...> /*list*/) {
    if constexpr (index == 0) {
        return First();
    } else {
        return stencil_at<index - 1>(StencilList<Rest...>());
    }
}

template <class Stencil, class... Listed>
constexpr int index_in(StencilList<Listed...> /*list*/) {
    static_assert((is_same_type<Stencil, Listed> || ...), "add the stencil to Stencils");
    int index = 0;
    static_cast<void>(((!is_same_type<Stencil, Listed> && ++index != 0) && ...));
    return index;
}

}  // namespace conetrack
