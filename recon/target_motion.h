#pragma once

#include <optional>
#include <vector>

#include "core/geometry.h"

namespace conetrack {

/// How a target moved during a scan, as far as that shows in the views: across each one's ray. A move along the ray
/// changes only the target's magnification, by a tenth of a percent for each mm.
struct TargetMotion {
    Vector3 rest_mm;  ///< The point nearest to all rays through the target, which is about its mean place.
    std::vector<Vector3> shifts_mm;  ///< From there, for each view.

    // Views in which the target was not found:
    int bridged = 0;    ///< within a short stretch, over which its shift is interpolated;
    int unbridged = 0;  ///< within a longer one, where it is taken to rest;
    int off_panel = 0;  ///< where the panel does not see it, so that they do not matter.

    /// `seen_px` has the target's pixel in each view, in the order of time. Stretches of up to `longest_bridge` views
    /// are bridged. Throws GeometryError unless the target was seen from enough directions, at about one place.
    TargetMotion(const ScanGeometry& geometry, const std::vector<std::optional<Vector2>>& seen_px, int longest_bridge);

    [[nodiscard]] double rms_shift_mm() const;
};

}  // namespace conetrack
