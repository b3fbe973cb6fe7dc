#pragma once

#include <cstddef>
#include <span>

#include "core/buffer.h"
#include "core/progress.h"
#include "core/volume.h"
#include "kernels/backprojection/backprojection_plan.h"
#include "kernels/cpu/simd_target.h"

namespace conetrack {

/// Panels with each column contiguous, and zeros all round so that loads need no bounds checks.
struct ColumnStack {
    static constexpr int guard_rows = 144;  ///< Lets the kernel load its widest windows.

    const float* first;  ///< Row 0 of column 0 of slot 0.
    std::ptrdiff_t slot_stride;
    std::ptrdiff_t column_stride;
    PanelSize panel;
};

/// The memory of a ColumnStack.
class ColumnPanels {
public:
    ColumnPanels(PanelSize panel, int slots);

    static std::size_t memory_bytes(PanelSize panel, int slots);

    [[nodiscard]] float* column(int slot, int index) { return values_.data() + offset(slot, index); }
    [[nodiscard]] ColumnStack stack() const;

private:
    [[nodiscard]] std::ptrdiff_t offset(int slot, int index) const {
        return (std::ptrdiff_t{slot + 1} * (panel_.columns + 1) + index + 1) * column_stride_ + ColumnStack::guard_rows;
    }

    PanelSize panel_;
    std::ptrdiff_t column_stride_;
    Buffer<float> values_;
};

/// A few columns of voxels that stay in the first-level cache while a batch of views is added.
struct VoxelTile {
    static constexpr int side = 4;
    static constexpr int columns = side * side;
    static constexpr int max_depth = 256;

    int x;
    int y;
    int z;
    int depth;    ///< A multiple of 16.
    float* sums;  ///< [y][x][z]
};

void backproject_tile(SimdTarget target, const ColumnStack& panels, int first_slot, std::span<const UprightView> views,
                      const VoxelTile& tile);

/// Holds the growing volume, tile by tile. Its functions use the current oneTBB arena.
class CpuBackprojector {
public:
    CpuBackprojector(SimdTarget target, const BackprojectionPlan& plan);

    static std::size_t memory_bytes(const std::array<int, 3>& size);

    /// Adds `views` panels, the first of which is the plan's `first_view`.
    void add(const ColumnPanels& panels, int first_view, int views, const Progress& progress);

    /// Writes slice z of the plan as slice `first_z + z`.
    void write(VolumeSink& sink, int first_z);

private:
    [[nodiscard]] VoxelTile tile_at(int tile_x, int tile_y, int layer);
    [[nodiscard]] bool is_visible(const VoxelTile& tile) const;

    SimdTarget target_;
    const BackprojectionPlan* plan_;
    int tiles_x_;
    int tiles_y_;
    int layers_;
    int layer_depth_;
    int views_at_once_;
    Buffer<float> sums_;
};

}  // namespace conetrack
