#pragma once

#include "core/projection_source.h"
#include "kernels/projection/cuda_projector.h"

namespace conetrack {

KernelSpec adjoint_spec(const ProjectionPlan& plan);

/// The transpose of `project_on_gpu`. Uses the current oneTBB arena.
ProjectionReport backproject_on_gpu(Gpu& gpu, std::size_t budget_bytes, const ProjectionPlan& plan,
                                    const ProjectionSource& source, VolumeSink& sink, const Progress& progress);

}  // namespace conetrack
