#pragma once

#include "core/progress.h"
#include "core/volume.h"
#include "kernels/fbp/fbp_plan.h"

namespace conetrack {

/// Uses the current oneTBB arena.
FbpReport run_cpu_fbp(SimdTarget target, std::size_t budget_bytes, std::size_t held_bytes, const FbpPlan& plan,
                      const ProjectionSource& source, VolumeSink& sink, const Progress& progress);

}  // namespace conetrack
