#include "kernels/backprojection/backprojection_plan.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace conetrack {

BackprojectionPlan BackprojectionPlan::part(int axis, int first, int count) const {
    BackprojectionPlan part = *this;
    part.size.at(axis) = count;
    const Eigen::Vector3f start = static_cast<float>(first) * Eigen::Vector3f::Unit(axis);
    for (UprightView& view : part.views) {
        view.u0 += view.ux * start.x() + view.uy * start.y();
        view.w0 += view.wx * start.x() + view.wy * start.y();
        view.v0 += view.vz * start.z();
    }
    if (axis == 0) {
        for (IndexSpan& span : part.visible) {
            span = {.first = std::clamp(span.first - first, 0, count), .end = std::clamp(span.end - first, 0, count)};
        }
    } else if (axis == 1) {
        part.visible.assign(visible.begin() + first, visible.begin() + first + count);
    }
    return part;
}

bool BackprojectionPlan::is_mirror_symmetric() const {
    constexpr double tolerance_px = 0.002;
    return folded || std::ranges::all_of(views, [&](const UprightView& view) {
               return std::abs(view.v0 + view.vz * ((size[2] - 1) / 2.0)) < tolerance_px &&
                      std::abs(view.source_row - panel.centre_px().y()) < tolerance_px;
           });
}

ShadowBounds::ShadowBounds(const BackprojectionPlan& plan) {
    const auto last_x = static_cast<float>(plan.size[0] - 1);
    const auto last_y = static_cast<float>(plan.size[1] - 1);
    slopes_.reserve(plan.views.size());
    for (const UprightView& view : plan.views) {
        // Depth is linear and the column is monotonic along any line, so both have their extremes at the corners.
        double nearest = std::numeric_limits<double>::max();
        double by_x = 0;
        double by_y = 0;
        for (const float x : {0.0F, last_x}) {
            for (const float y : {0.0F, last_y}) {
                const float depth = std::max(view.depth(x, y), min_relative_depth);
                const double column = view.shadow(x, y, 0, 1 / depth).column;
                nearest = std::min<double>(nearest, depth);
                by_x = std::max(by_x, std::abs(view.ux - column * view.wx));
                by_y = std::max(by_y, std::abs(view.uy - column * view.wy));
            }
        }
        // Tiles may hang over the last slice, by less than the deepest tile.
        const double height =
            std::max(std::abs(view.v0), std::abs(view.v0 + view.vz * static_cast<float>(plan.size[2] + 64)));
        const double by_depth = height / (nearest * nearest);
        slopes_.push_back({.column_by_x = by_x / nearest,
                           .column_by_y = by_y / nearest,
                           .row_by_x = by_depth * std::abs(view.wx),
                           .row_by_y = by_depth * std::abs(view.wy),
                           .row_by_z = view.vz / nearest});
        min_depth_ = std::min(min_depth_, nearest);
    }
}

Vector2 ShadowBounds::extent_px(int tile_x, int tile_y, int tile_z) const {
    double columns = 0;
    double rows = 0;
    for (const Slopes& slope : slopes_) {
        columns = std::max(columns, slope.column_by_x * (tile_x - 1) + slope.column_by_y * (tile_y - 1));
        rows = std::max(rows,
                        slope.row_by_x * (tile_x - 1) + slope.row_by_y * (tile_y - 1) + slope.row_by_z * (tile_z - 1));
    }
    return {columns, rows};
}

}  // namespace conetrack
