#pragma once

#include <array>
#include <cstddef>
#include <vector>

#include "core/geometry.h"
#include "kernels/backprojection/backprojection_math.h"

namespace conetrack {

/// Adds filtered upright panels into a grid, with bilinear interpolation and FDK's distance weight.
struct BackprojectionPlan {
    std::array<int, 3> size{};
    PanelSize panel;
    std::vector<UprightView> views;
    std::vector<IndexSpan> visible;  ///< The field of view along x, for each y. Other voxels stay 0.
    bool folded = false;             ///< The upper halves of grid and panel mirror the lower, wherever those lie.

    [[nodiscard]] int view_count() const { return static_cast<int>(views.size()); }
    [[nodiscard]] std::size_t slice_voxels() const { return static_cast<std::size_t>(size[0]) * size[1]; }

    /// The same for `count` planes of voxels across one axis.
    [[nodiscard]] BackprojectionPlan part(int axis, int first, int count) const;

    /// Whether every source lies in the plane that halves both the grid and the panel.
    [[nodiscard]] bool is_mirror_symmetric() const;
};

/// Upper bounds, over all views and voxels, on how fast a voxel's shadow moves: in pixels for each voxel.
class ShadowBounds {
public:
    explicit ShadowBounds(const BackprojectionPlan& plan);

    [[nodiscard]] double min_depth() const { return min_depth_; }

    /// The distance between the extreme shadows of a tile of voxels, in columns and in rows.
    [[nodiscard]] Vector2 extent_px(int tile_x, int tile_y, int tile_z) const;

private:
    struct Slopes {
        double column_by_x;
        double column_by_y;
        double row_by_x;
        double row_by_y;
        double row_by_z;
    };

    double min_depth_ = 1;
    std::vector<Slopes> slopes_;
};

}  // namespace conetrack
