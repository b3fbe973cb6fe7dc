#pragma once

#include "kernels/fbp/fbp_plan.h"

namespace conetrack {

/// The RMS error that half-precision panels would add to the volume, in 1/mm, judged from a few views.
/// Rounding errors follow the filtered values, which are large only at metal and in strong noise.
/// Uses the current oneTBB arena.
double half_precision_error(const FbpPlan& plan, const ProjectionSource& source);

/// Half, unless its error would pass a quarter of a Hounsfield unit.
Precision sufficient_precision(const FbpPlan& plan, const ProjectionSource& source);

}  // namespace conetrack
