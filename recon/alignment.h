#pragma once

#include <Eigen/Geometry>

#include "core/geometry.h"

namespace conetrack {

/// How a scan differs from its stated geometry. docs/geometry.md gives the signs.
struct AxisCorrection {
    double offset_px = 0;
    double tilt_deg = 0;
    bool reverse = false;  ///< It turns the other way from its first view.
};

/// A geometry as a file or the settings give it.
struct StatedGeometry {
    ScanGeometry geometry;
    Vector2 pivot_px = Vector2::Zero();  ///< What the panel is tilted about.

    /// 0 if the axis lies along the stored columns, and 1 if along the rows. Throws GeometryError without an orbit.
    [[nodiscard]] int index_across_axis() const;

    /// Takes a stored pixel to the one that has its ray in the stated geometry.
    [[nodiscard]] Eigen::Affine2d stated_from_stored(const AxisCorrection& correction, int index_across) const;

    [[nodiscard]] ScanGeometry corrected(const AxisCorrection& correction) const;
};

}  // namespace conetrack
