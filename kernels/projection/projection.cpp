#include "kernels/projection/projection.h"

#include <cmath>

namespace conetrack {

ViewGeometry in_voxels(const ViewGeometry& view, const Grid& grid) {
    const Matrix3 index_from_mm = grid.spacing_mm.cwiseInverse().asDiagonal() * grid.direction.transpose();
    return {.source_mm = index_from_mm * (view.source_mm - grid.origin_mm),
            .first_pixel_mm = index_from_mm * (view.first_pixel_mm - grid.origin_mm),
            .column_step_mm = index_from_mm * view.column_step_mm,
            .row_step_mm = index_from_mm * view.row_step_mm};
}

bool has_upright_columns(const ViewGeometry& indexed, PanelSize panel) {
    return indexed.row_step_mm.head<2>().norm() * panel.rows < 1e-3 &&
           std::abs(indexed.column_step_mm.z()) * panel.columns < 1e-3;
}

}  // namespace conetrack
