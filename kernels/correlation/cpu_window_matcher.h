#pragma once

#include <memory>

#include "kernels/correlation/window_matcher.h"
#include "kernels/cpu/simd_target.h"

namespace conetrack {

std::unique_ptr<WindowMatcher> make_cpu_window_matcher(SimdTarget target, const MatchPlan& plan);

}  // namespace conetrack
