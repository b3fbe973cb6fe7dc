#pragma once

#include <array>
#include <optional>

#include "core/grid.h"
#include "recon/coverage.h"

namespace conetrack {

struct GridRequest {
    std::optional<std::array<int, 3>> size;
    std::optional<Vector3> spacing_mm;
    Vector3 centre_mm = Vector3::Zero();
};

/// Chooses what the request leaves open so that the grid holds the field of view. With nothing given, a voxel is a
/// pixel at the axis, or larger where a side would otherwise pass 1024.
Grid fit_grid(const Orbit& orbit, const Coverage& coverage, const GridRequest& request);

}  // namespace conetrack
