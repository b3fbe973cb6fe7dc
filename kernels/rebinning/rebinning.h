#pragma once

#include "core/progress.h"
#include "kernels/cuda/gpu.h"
#include "kernels/rebinning/rebinning_plan.h"
#include "kernels/workspace/field.h"

// Both use the current oneTBB arena, and return how many pixels were repaired.

namespace conetrack {

std::size_t rebin_on_cpu(SimdTarget target, const RebinningPlan& plan, const ProjectionSource& source,
                         const Field& sums, const Field& weights, const Progress& progress);

std::size_t rebin_on_gpu(Gpu& gpu, const Stream& stream, const RebinningPlan& plan, const ProjectionSource& source,
                         const Field& sums, const Field& weights, const Progress& progress);

KernelSpec rebinning_spec();

}  // namespace conetrack
