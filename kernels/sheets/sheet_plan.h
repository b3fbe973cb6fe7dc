#pragma once

#include <array>
#include <vector>

#include "kernels/sheets/sheet_math.h"

namespace conetrack {

/// A plane's or a view's length along z is a multiple of this, and at least twice it.
constexpr int sheet_granule = 16;

/// No box may be more input cells wide than this, in either direction.
constexpr float widest_box = 30;

struct SheetPlan {
    SheetShape shape{};
    std::vector<SheetView> views;
    std::vector<IndexSpan> spans;  ///< The voxels that count. Those across x and across y must describe the same set.

    [[nodiscard]] int view_count() const { return static_cast<int>(views.size()); }
    [[nodiscard]] std::array<int, 3> volume_size() const { return {shape.size_z, shape.size_x, shape.size_y}; }
    [[nodiscard]] std::array<int, 3> views_size(int count) const { return {shape.rows, shape.columns, count}; }
};

}  // namespace conetrack
