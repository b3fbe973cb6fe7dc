#pragma once

#include <cmath>

#include "core/geometry.h"

namespace conetrack {

/// The circle that the source follows.
struct Orbit {
    Matrix3 frame;  ///< Right-handed; the third column is the rotation axis. The identity for a usual scan.
    Vector3 centre_mm;
    double travel_mm = 0;  ///< How far the source strays along the axis, from lowest to highest.

    [[nodiscard]] Vector3 axis() const { return frame.col(2); }

    /// The point's offset from the axis, in the first two columns of the frame.
    [[nodiscard]] Vector2 radial_mm(const Vector3& point_mm) const {
        return frame.leftCols<2>().transpose() * (point_mm - centre_mm);
    }

    [[nodiscard]] double angle_rad(const Vector3& point_mm) const {
        const Vector2 radial = radial_mm(point_mm);
        return std::atan2(radial.y(), radial.x());
    }
};

/// An axis within 1 degree of z is taken as z. Throws GeometryError if the sources do not outline a circle.
Orbit fit_orbit(const ScanGeometry& geometry);

/// Whether the axis is horizontal in the stored image.
inline bool axis_lies_along_rows(const ViewGeometry& view, const Orbit& orbit) {
    return std::abs(view.column_step_mm.normalized().dot(orbit.axis())) >
           std::abs(view.row_step_mm.normalized().dot(orbit.axis()));
}

}  // namespace conetrack
