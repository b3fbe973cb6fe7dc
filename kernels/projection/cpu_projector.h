#pragma once

#include "core/progress.h"
#include "core/projection_source.h"
#include "core/volume.h"
#include "kernels/cpu/simd_target.h"
#include "kernels/projection/projection.h"

namespace conetrack {

/// The working copy of the volume, in either direction.
double cpu_projector_bytes(const Grid& grid);

/// These use the current oneTBB arena.
ProjectionReport project_on_cpu(SimdTarget target, const VolumeSource& volume, const ScanGeometry& geometry,
                                VolumeSink& stack, const Progress& progress);
ProjectionReport backproject_on_cpu(SimdTarget target, const ProjectionSource& views, const ScanGeometry& geometry,
                                    const Grid& grid, VolumeSink& sink, const Progress& progress);

}  // namespace conetrack
