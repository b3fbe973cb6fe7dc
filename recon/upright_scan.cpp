#include "recon/upright_scan.h"

#include <fmt/format.h>

#include <Eigen/Geometry>
#include <cmath>
#include <utility>

#include "core/error.h"

namespace conetrack {
namespace {

Orbit checked_orbit(const ScanGeometry& geometry) {
    geometry.validate();
    return fit_orbit(geometry);
}

bool moves_a_corner(const Matrix3& homography, PanelSize panel) {
    constexpr double tolerance_px = 0.01;
    for (const int column : {0, panel.columns - 1}) {
        for (const int row : {0, panel.rows - 1}) {
            const Vector2 corner(column, row);
            if (((homography * corner.homogeneous()).hnormalized() - corner).norm() > tolerance_px) {
                return true;
            }
        }
    }
    return false;
}

}  // namespace

UprightScan::UprightScan(const ScanGeometry& geometry) : orbit(checked_orbit(geometry)), panel(geometry.panel) {
    const Vector3 axis = orbit.axis();
    const ViewGeometry& first = geometry.views.front();
    transposed = axis_lies_along_rows(first, orbit);
    flipped = (transposed ? first.column_step_mm : first.row_step_mm).dot(axis) < 0;
    if (transposed) {
        std::swap(panel.columns, panel.rows);
    }

    views.reserve(geometry.views.size());
    for (ViewGeometry real : geometry.views) {
        if (transposed) {
            std::swap(real.column_step_mm, real.row_step_mm);
        }
        if (flipped) {
            real.first_pixel_mm += (panel.rows - 1) * real.row_step_mm;
            real.row_step_mm = -real.row_step_mm;
        }
        const Vector3 to_centre = real.pixel_mm(panel.centre_px()) - real.source_mm;
        const Vector2 radial = orbit.radial_mm(real.source_mm);
        const Vector3 central = -(orbit.frame.leftCols<2>() * radial).normalized();
        Vector3 normal = real.column_step_mm.cross(axis).normalized();
        normal *= std::copysign(1.0, normal.dot(to_centre));
        if (!(normal.dot(central) > 0.5) || real.row_step_mm.normalized().dot(axis) < 0.5) {
            throw GeometryError(fmt::format(
                "view {} does not face the rotation axis as the others do; FDK needs an orbit about one axis",
                views.size()));
        }
        const Vector3 across = axis.cross(normal);
        const double column_step = std::copysign(real.column_step_mm.norm(), real.column_step_mm.dot(across));
        const double row_step = real.row_step_mm.norm();
        const double first_across = to_centre.dot(across) - panel.centre_px().x() * column_step;
        const double first_height = to_centre.dot(axis) - panel.centre_px().y() * row_step;
        const double distance = to_centre.dot(normal);

        Matrix3 upright_rays;
        upright_rays << column_step * across, row_step * axis,
            first_across * across + first_height * axis + distance * normal;
        const Matrix3 homography = real.ray_from_pixel().inverse() * upright_rays;
        tilted = tilted || moves_a_corner(homography, panel);

        const double axis_across = distance * central.dot(across) / central.dot(normal);
        views.push_back({.source_mm = real.source_mm,
                         .normal = normal,
                         .across = across,
                         .radius_mm = radial.norm(),
                         .angle_rad = orbit.angle_rad(real.source_mm),
                         .weights = {.real_from_upright = {.x = form_of(homography.row(0)),
                                                           .y = form_of(homography.row(1)),
                                                           .w = form_of(homography.row(2))},
                                     .first_across_mm = static_cast<float>(first_across),
                                     .column_step_mm = static_cast<float>(column_step),
                                     .first_height_mm = static_cast<float>(first_height),
                                     .row_step_mm = static_cast<float>(row_step),
                                     .distance_mm = static_cast<float>(distance),
                                     .central_across = static_cast<float>(central.dot(across)),
                                     .central_depth = static_cast<float>(central.dot(normal)),
                                     .axis_column = static_cast<float>((axis_across - first_across) / column_step),
                                     .orbit_rad = 0,
                                     .scale = 0}});
    }
}

}  // namespace conetrack
