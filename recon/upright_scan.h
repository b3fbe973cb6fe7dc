#pragma once

#include <vector>

#include "core/geometry.h"
#include "kernels/row_filter/row_filter_math.h"
#include "recon/orbit.h"

namespace conetrack {

inline LinearForm form_of(const Eigen::RowVector3d& row) {
    return {.a = static_cast<float>(row[0]), .b = static_cast<float>(row[1]), .c = static_cast<float>(row[2])};
}

/// A view, moved onto a virtual panel whose columns are parallel to the rotation axis. That panel has the real one's
/// centre, size and pitch, so offsets need no resampling: only tilts do.
struct UprightPanel {
    Vector3 source_mm;
    Vector3 normal;  ///< Away from the source.
    Vector3 across;  ///< Anticlockwise from the normal, about the axis.
    double radius_mm = 0;
    double angle_rad = 0;
    ViewWeights weights{};  ///< All but `orbit_rad` and `scale`, which depend on the other views.
};

struct UprightScan {
    Orbit orbit;
    PanelSize panel;
    bool transposed = false;  ///< As in RowFilterPlan.
    bool flipped = false;
    bool tilted = false;
    std::vector<UprightPanel> views;

    /// Throws GeometryError unless the views are from a flat panel that faces one axis.
    explicit UprightScan(const ScanGeometry& geometry);
};

}  // namespace conetrack
