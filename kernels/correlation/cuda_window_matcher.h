#pragma once

#include <memory>

#include "kernels/correlation/window_matcher.h"
#include "kernels/cuda/gpu.h"

namespace conetrack {

KernelSpec window_spec(const MatchPlan& plan, bool refining);

std::unique_ptr<WindowMatcher> make_cuda_window_matcher(Gpu& gpu, const MatchPlan& plan);

}  // namespace conetrack
