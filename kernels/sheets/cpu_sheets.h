#pragma once

#include <memory>

#include "kernels/cpu/simd_target.h"
#include "kernels/sheets/projector_pair.h"
#include "kernels/sheets/sheet_plan.h"

namespace conetrack {

/// It uses the current oneTBB arena. `progress`, which must outlive it, is only asked whether to stop.
std::unique_ptr<ProjectorPair> make_cpu_pair(SimdTarget target, SheetPlan plan, const Progress& progress);

}  // namespace conetrack
