#include "core/grid.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "core/error.h"
#include "core/limits.h"

namespace conetrack {

Grid Grid::centred(const std::array<int, 3>& size, const Vector3& spacing_mm, const Vector3& centre_mm,
                   const Matrix3& direction) {
    Grid grid{.size = size, .spacing_mm = spacing_mm, .direction = direction};
    grid.origin_mm = centre_mm - grid.centre_mm();
    return grid;
}

Vector3 Grid::position_mm(const Vector3& index) const {
    return origin_mm + direction * index.cwiseProduct(spacing_mm);
}

Vector3 Grid::index_of(const Vector3& point_mm) const {
    return (direction.transpose() * (point_mm - origin_mm)).cwiseQuotient(spacing_mm);
}

Vector3 Grid::centre_mm() const {
    return position_mm(Vector3(size[0] - 1, size[1] - 1, size[2] - 1) / 2);
}

void Grid::validate() const {
    if (std::ranges::min(size) < 1 || std::ranges::max(size) > max_grid_side) {
        throw LimitError(fmt::format("a volume of {} voxels is outside the limits of 1 to {} voxels a side",
                                     fmt::join(size, " x "), max_grid_side));
    }
    if (!spacing_mm.allFinite() || spacing_mm.minCoeff() <= 0) {
        throw SettingError("the voxel spacing must be above 0");
    }
    if (!origin_mm.allFinite() || !direction.isUnitary(1e-4)) {
        throw SettingError("the volume's position must be finite, and its axes at right angles");
    }
}

}  // namespace conetrack
