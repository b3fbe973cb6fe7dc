#pragma once

#include "core/progress.h"
#include "core/projection_source.h"
#include "core/volume.h"
#include "kernels/projection/projection.h"

namespace conetrack {

/// The transpose of `project_on_cpu`. Uses the current oneTBB arena.
ProjectionReport backproject_on_cpu(const ProjectionSource& views, const ScanGeometry& geometry, const Grid& grid,
                                    VolumeSink& sink, const Progress& progress);

}  // namespace conetrack
