#include "recon/grid_fit.h"

#include <algorithm>
#include <cmath>

namespace conetrack {

Grid fit_grid(const Orbit& orbit, const Coverage& coverage, const GridRequest& request) {
    constexpr int largest_default_side = 1024;
    const double width_mm = 2 * coverage.radius_mm + coverage.column_pitch_mm;
    const Vector3 field_mm(width_mm, width_mm, 2 * coverage.half_height_mm);

    Vector3 spacing_mm(coverage.column_pitch_mm, coverage.column_pitch_mm, coverage.row_pitch_mm);
    if (request.spacing_mm) {
        spacing_mm = *request.spacing_mm;
    } else if (request.size) {
        spacing_mm.setConstant(width_mm / std::max((*request.size)[0], (*request.size)[1]));
    } else {
        spacing_mm *= std::max(1.0, field_mm.cwiseQuotient(spacing_mm).maxCoeff() / largest_default_side);
    }
    std::array<int, 3> size{};
    for (int axis = 0; axis < 3; ++axis) {
        const double fitting = std::clamp(std::ceil(field_mm[axis] / spacing_mm[axis] - 0.01), 1.0, 1e9);
        size.at(axis) = request.size ? request.size->at(axis) : static_cast<int>(fitting);
    }
    Grid grid = Grid::centred(size, spacing_mm, request.centre_mm, orbit.frame);
    grid.validate();
    return grid;
}

}  // namespace conetrack
