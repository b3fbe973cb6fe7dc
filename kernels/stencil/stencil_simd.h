#pragma once

#include "kernels/cpu/simd_target.h"
#include "kernels/stencil/stencil_call.h"

namespace conetrack {

/// The 16 floats before a field and after it must be readable. Uses the current oneTBB arena. The sum is the same for
/// any number of threads.
double run_stencil_on_cpu(SimdTarget target, const StencilCall& call);

}  // namespace conetrack
