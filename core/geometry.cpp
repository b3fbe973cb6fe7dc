#include "core/geometry.h"

#include <fmt/format.h>

#include <Eigen/Geometry>
#include <cmath>

#include "core/error.h"
#include "core/limits.h"
#include "core/numbers.h"

namespace conetrack {

Matrix3 ViewGeometry::ray_from_pixel() const {
    Matrix3 matrix;
    matrix << column_step_mm, row_step_mm, first_pixel_mm - source_mm;
    return matrix;
}

Vector2 ViewGeometry::project(const Vector3& point_mm) const {
    return (ray_from_pixel().inverse() * (point_mm - source_mm)).hnormalized();
}

ViewGeometry ViewGeometry::transformed(const Matrix3& new_from_old) const {
    return {.source_mm = new_from_old * source_mm,
            .first_pixel_mm = new_from_old * first_pixel_mm,
            .column_step_mm = new_from_old * column_step_mm,
            .row_step_mm = new_from_old * row_step_mm};
}

ViewGeometry ViewGeometry::resampled(const Vector2& first_px, const Matrix2& steps_px) const {
    const Eigen::Matrix<double, 3, 2> steps_mm = ray_from_pixel().leftCols<2>() * steps_px;
    return {.source_mm = source_mm,
            .first_pixel_mm = pixel_mm(first_px),
            .column_step_mm = steps_mm.col(0),
            .row_step_mm = steps_mm.col(1)};
}

void ScanGeometry::validate() const {
    check_scan_size(panel.columns, panel.rows, std::ssize(views));
    for (int index = 0; index < view_count(); ++index) {
        const Matrix3 rays = views[index].ray_from_pixel();
        const Vector3 lengths = rays.colwise().norm();
        const auto refuse = [index](const char* cause) {
            throw GeometryError(fmt::format("view {} {}", index, cause));
        };
        // From a nanometre to a kilometre, which keeps every later product within float32.
        if (!rays.allFinite() || lengths.minCoeff() < 1e-6 || lengths.maxCoeff() > 1e6 ||
            views[index].source_mm.norm() > 1e6) {
            refuse("has a pixel pitch or a distance that is not between a nanometre and a kilometre");
        }
        if (std::abs(rays.determinant()) < 1e-3 * lengths.prod()) {
            refuse("has its source in the plane of the panel, or rows parallel to its columns");
        }
    }
}

Matrix3 GantryPose::gantry_from_iec() const {
    using Eigen::AngleAxisd;
    return (AngleAxisd(-radians(in_plane_deg), Vector3::UnitZ()) *
            AngleAxisd(-radians(out_of_plane_deg), Vector3::UnitX()) *
            AngleAxisd(-radians(gantry_deg), Vector3::UnitY()))
        .toRotationMatrix();
}

Vector2 PanelLayout::origin_px() const {
    return -steps_mm.inverse() * first_pixel_mm;
}

PanelLayout PanelLayout::centred(PanelSize size, const Matrix2& steps_mm) {
    return {.size = size, .first_pixel_mm = -steps_mm * size.centre_px(), .steps_mm = steps_mm};
}

PanelLayout PanelLayout::centred(PanelSize size, double pitch_mm) {
    return centred(size, pitch_mm * Matrix2::Identity());
}

ConeVector cone_vector_of(const ViewGeometry& view, PanelSize panel) {
    ConeVector vector;
    vector << view.source_mm, view.pixel_mm(panel.centre_px()), view.column_step_mm, view.row_step_mm;
    return vector;
}

ViewGeometry view_of(const ConeVector& vector, PanelSize panel) {
    const ViewGeometry centred{.source_mm = vector.segment<3>(0),
                               .first_pixel_mm = vector.segment<3>(3),
                               .column_step_mm = vector.segment<3>(6),
                               .row_step_mm = vector.segment<3>(9)};
    return centred.resampled(-panel.centre_px(), Matrix2::Identity());
}

Matrix3 lps_from_iec() {
    return Matrix3{{1, 0, 0}, {0, 0, -1}, {0, 1, 0}};
}

std::vector<GantryPose> circular_orbit(const GantryPose& first, int count, double step_deg) {
    std::vector<GantryPose> poses(count, first);
    for (int index = 0; index < count; ++index) {
        poses[index].gantry_deg += index * step_deg;
    }
    return poses;
}

ScanGeometry make_geometry(std::span<const GantryPose> poses, const PanelLayout& layout) {
    ScanGeometry geometry{.panel = layout.size, .views = {}};
    geometry.views.reserve(poses.size());
    for (const GantryPose& pose : poses) {
        const Matrix3 lps_from_gantry = lps_from_iec() * pose.gantry_from_iec().transpose();
        const Eigen::Matrix<double, 3, 2> lps_from_panel = lps_from_gantry.leftCols<2>();
        const Vector3 source(pose.source_offset_x_mm, pose.source_offset_y_mm, pose.source_to_axis_mm);
        const Vector3 panel(pose.panel_offset_x_mm, pose.panel_offset_y_mm,
                            pose.source_to_axis_mm - pose.source_to_panel_mm);
        geometry.views.push_back({.source_mm = lps_from_gantry * source,
                                  .first_pixel_mm = lps_from_gantry * panel + lps_from_panel * layout.first_pixel_mm,
                                  .column_step_mm = lps_from_panel * layout.steps_mm.col(0),
                                  .row_step_mm = lps_from_panel * layout.steps_mm.col(1)});
    }
    return geometry;
}

std::vector<GantryPose> poses_of(const ScanGeometry& geometry, const PanelLayout& layout) {
    std::vector<GantryPose> poses;
    for (const ViewGeometry& in_lps : geometry.views) {
        const ViewGeometry view =
            in_lps.transformed(lps_from_iec().transpose()).resampled(layout.origin_px(), layout.steps_mm.inverse());
        const Vector3 u = view.column_step_mm.normalized();
        const Vector3 normal = u.cross(view.row_step_mm).normalized();
        const Vector3 v = normal.cross(u);
        // A panel of another pitch gives the same rays from another distance.
        const Vector3 origin = view.source_mm + (view.first_pixel_mm - view.source_mm) / view.column_step_mm.norm();
        poses.push_back({.source_to_axis_mm = normal.dot(view.source_mm),
                         .source_to_panel_mm = normal.dot(view.source_mm - origin),
                         .gantry_deg = std::fmod(degrees(std::atan2(normal.x(), normal.z())) + 360, 360),
                         .out_of_plane_deg = -degrees(std::atan2(normal.y(), std::hypot(normal.x(), normal.z()))),
                         .in_plane_deg = degrees(std::atan2(u.y(), v.y())),
                         .source_offset_x_mm = u.dot(view.source_mm),
                         .source_offset_y_mm = v.dot(view.source_mm),
                         .panel_offset_x_mm = u.dot(origin),
                         .panel_offset_y_mm = v.dot(origin)});
    }
    return poses;
}

}  // namespace conetrack
