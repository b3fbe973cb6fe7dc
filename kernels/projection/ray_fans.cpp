#include "kernels/projection/ray_fans.h"

#include <algorithm>
#include <cmath>

#include "core/numbers.h"
#include "kernels/projection/projection.h"

namespace conetrack {

PanelFans::PanelFans(const ViewGeometry& indexed, PanelSize panel)
    : view_(indexed),
      panel_(panel),
      is_turned_(std::abs(indexed.column_step_mm.z()) > std::abs(indexed.row_step_mm.z())) {
    if (is_turned_) {
        view_.column_step_mm.swap(view_.row_step_mm);
    }
}

int PanelFans::fans_in_line() const {
    return divide_up(line_pixels(), RayFan::most_rays);
}

RayFan PanelFans::fan(int line, int index) const {
    const int first = index * RayFan::most_rays;
    return {.source = triple_of<double>(view_.source_mm),
            .first_ray = triple_of<double>(view_.pixel_mm(Vector2(line, first)) - view_.source_mm),
            .step = triple_of<double>(view_.row_step_mm),
            .count = std::min(RayFan::most_rays, line_pixels() - first)};
}

}  // namespace conetrack
