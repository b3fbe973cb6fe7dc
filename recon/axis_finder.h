#pragma once

#include <optional>

#include "core/progress.h"
#include "core/projection_source.h"
#include "kernels/line_integrals/line_integrals.h"
#include "recon/alignment.h"

namespace conetrack {

struct FoundAxis {
    AxisCorrection correction;
    bool direction_is_clear = false;  ///< Otherwise it is left as it was given.
};

/// The correction under which opposite rays agree best. `start` gives the direction, and the tilt if that is to be
/// kept. None if no offset stands out, as when the object is blank or no ray is measured twice.
/// Uses the current oneTBB arena.
std::optional<FoundAxis> find_axis(const StatedGeometry& stated, const ProjectionSource& source,
                                   const PixelCalibration& calibration, const AxisCorrection& start = {},
                                   bool keep_tilt = false, const Progress& progress = {});

}  // namespace conetrack
