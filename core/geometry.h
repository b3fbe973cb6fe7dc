#pragma once

#include <Eigen/Core>
#include <cstddef>
#include <span>
#include <vector>

#include "core/grid.h"

namespace conetrack {

using Vector2 = Eigen::Vector2d;
using Matrix2 = Eigen::Matrix2d;

struct PanelSize {
    int columns = 0;
    int rows = 0;

    [[nodiscard]] std::size_t pixels() const { return static_cast<std::size_t>(columns) * rows; }
    [[nodiscard]] Vector2 centre_px() const { return Vector2(columns - 1, rows - 1) / 2; }
    bool operator==(const PanelSize&) const = default;
};

/// One projection: a point source and a flat panel, in the patient's LPS frame.
struct ViewGeometry {
    Vector3 source_mm;
    Vector3 first_pixel_mm;  ///< Centre of the stored image's pixel (0, 0).
    Vector3 column_step_mm;
    Vector3 row_step_mm;

    [[nodiscard]] Vector3 pixel_mm(const Vector2& pixel) const {
        return first_pixel_mm + pixel.x() * column_step_mm + pixel.y() * row_step_mm;
    }

    /// Takes (column, row, 1) to the vector from the source to that pixel.
    [[nodiscard]] Matrix3 ray_from_pixel() const;

    /// The (column, row) at which a point is seen.
    [[nodiscard]] Vector2 project(const Vector3& point_mm) const;

    /// Turned or mirrored about the origin.
    [[nodiscard]] ViewGeometry transformed(const Matrix3& new_from_old) const;

    /// The same panel with other pixels: the new pixel p lies at the old one's `first_px + steps_px * p`.
    [[nodiscard]] ViewGeometry resampled(const Vector2& first_px, const Matrix2& steps_px) const;

    bool operator==(const ViewGeometry&) const = default;
};

struct ScanGeometry {
    PanelSize panel;
    std::vector<ViewGeometry> views;

    [[nodiscard]] int view_count() const { return static_cast<int>(views.size()); }

    /// Throws unless sizes are within the limits and each view has a source in front of a rectangular panel.
    void validate() const;
};

/// ASTRA's cone_vec: the source, the panel's centre, and the steps to the next column and row.
using ConeVector = Eigen::Matrix<double, 12, 1>;

ConeVector cone_vector_of(const ViewGeometry& view, PanelSize panel);
ViewGeometry view_of(const ConeVector& vector, PanelSize panel);

/// The nine numbers by which RTK describes a view. See docs/geometry.md.
struct GantryPose {
    double source_to_axis_mm = 0;
    double source_to_panel_mm = 0;
    double gantry_deg = 0;
    double out_of_plane_deg = 0;
    double in_plane_deg = 0;
    double source_offset_x_mm = 0;
    double source_offset_y_mm = 0;
    double panel_offset_x_mm = 0;
    double panel_offset_y_mm = 0;

    [[nodiscard]] Matrix3 gantry_from_iec() const;
};

/// Where the stored pixels lie in the panel's own (u, v) coordinates.
struct PanelLayout {
    PanelSize size;
    Vector2 first_pixel_mm = Vector2::Zero();
    Matrix2 steps_mm = Matrix2::Identity();  ///< Columns: the step to the next column, and to the next row.

    /// Where u and v are 0.
    [[nodiscard]] Vector2 origin_px() const;

    static PanelLayout centred(PanelSize size, const Matrix2& steps_mm);
    static PanelLayout centred(PanelSize size, double pitch_mm);
};

/// Takes RTK's frame (IEC 61217) to LPS, for a head-first supine patient.
Matrix3 lps_from_iec();

/// `count` copies of `first`, each turned `step_deg` further.
std::vector<GantryPose> circular_orbit(const GantryPose& first, int count, double step_deg);

ScanGeometry make_geometry(std::span<const GantryPose> poses, const PanelLayout& layout);

/// The inverse of `make_geometry`. Distances are negative if the layout's u and v are seen mirrored from the source.
/// A skew between rows and columns is lost.
std::vector<GantryPose> poses_of(const ScanGeometry& geometry, const PanelLayout& layout);

}  // namespace conetrack
