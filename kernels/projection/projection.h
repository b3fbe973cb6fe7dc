#pragma once

#include <string>

#include "core/geometry.h"
#include "kernels/projection/projection_math.h"

namespace conetrack {

struct ProjectionReport {
    std::string variant;
    double kernel_seconds = 0;
};

/// The view with its points and steps in voxel indices.
ViewGeometry in_voxels(const ViewGeometry& view, const Grid& grid);

/// For a view in voxel indices: whether the panel's columns run along z, and its rows across it.
bool has_upright_columns(const ViewGeometry& indexed, PanelSize panel);

template <class Real>
Triple<Real> triple_of(const Vector3& vector) {
    return {static_cast<Real>(vector.x()), static_cast<Real>(vector.y()), static_cast<Real>(vector.z())};
}

}  // namespace conetrack
