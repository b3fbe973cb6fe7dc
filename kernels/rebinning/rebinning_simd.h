#pragma once

#include "kernels/cpu/simd_target.h"
#include "kernels/rebinning/rebinning_math.h"

namespace conetrack {

void rebin_view(SimdTarget target, const RebinningRule& rule, const RebinnedView& view, const float* stored,
                float* sums, float* weights);

}  // namespace conetrack
