#pragma once

#include "core/image.h"
#include "core/progress.h"
#include "kernels/line_integrals/line_integrals.h"

namespace conetrack {

/// What each pixel adds to the line integral in every view, which a reconstruction shows as rings.
/// Uses the current oneTBB arena.
Image find_rings(const ScanGeometry& geometry, const ProjectionSource& source, const PixelCalibration& calibration,
                 const Progress& progress = {});

}  // namespace conetrack
