#include "kernels/backprojection/cpu_backprojector.h"

#include <oneapi/tbb/blocked_range3d.h>
#include <oneapi/tbb/parallel_for.h>

#include <algorithm>

#include "core/numbers.h"
#include "kernels/cpu/cache_lines.h"

namespace conetrack {
namespace {

/// Neighbouring tiles read much the same panel columns, so each task takes a square of them.
constexpr int square_tiles = 4;

/// As many views as leave a square's shadows in the second-level cache from its first tile to its last.
int views_in_cache(const BackprojectionPlan& plan, int depth) {
    constexpr double cache_bytes = 400e3;
    constexpr int side = square_tiles * VoxelTile::side;
    const Vector2 shadow_px =
        ShadowBounds(plan).extent_px(side, side, depth).cwiseMin(Vector2(plan.panel.columns, plan.panel.rows));
    return static_cast<int>(
        std::clamp(cache_bytes / (sizeof(float) * (shadow_px.x() + 2) * (shadow_px.y() + line_floats)), 1.0, 1e3));
}

int layers_of(int slices) {
    return divide_up(slices, VoxelTile::max_depth);
}

int layer_depth_of(int slices) {
    return round_up(divide_up(slices, layers_of(slices)), line_floats);
}

}  // namespace

ColumnPanels::ColumnPanels(PanelSize panel, int slots)
    : panel_(panel),
      column_stride_(column_stride(panel.rows + ColumnStack::guard_rows)),
      values_(offset(slots + 1, 0)) {}

std::size_t ColumnPanels::memory_bytes(PanelSize panel, int slots) {
    return sizeof(float) * (slots + 2) * (panel.columns + 2) * column_stride(panel.rows + ColumnStack::guard_rows);
}

ColumnStack ColumnPanels::stack() const {
    return {.first = values_.data() + offset(0, 0),
            .slot_stride = offset(1, 0) - offset(0, 0),
            .column_stride = column_stride_,
            .panel = panel_};
}

CpuBackprojector::CpuBackprojector(SimdTarget target, const BackprojectionPlan& plan)
    : target_(target),
      plan_(&plan),
      tiles_x_(divide_up(plan.size[0], VoxelTile::side)),
      tiles_y_(divide_up(plan.size[1], VoxelTile::side)),
      layers_(layers_of(plan.size[2])),
      layer_depth_(layer_depth_of(plan.size[2])),
      views_at_once_(views_in_cache(plan, layer_depth_)),
      sums_(std::size_t{VoxelTile::columns} * layer_depth_ * tiles_x_ * tiles_y_ * layers_) {}

std::size_t CpuBackprojector::memory_bytes(const std::array<int, 3>& size) {
    return sizeof(float) * round_up(size[0], VoxelTile::side) * round_up(size[1], VoxelTile::side) *
           (layers_of(size[2]) * layer_depth_of(size[2]) + line_floats);
}

VoxelTile CpuBackprojector::tile_at(int tile_x, int tile_y, int layer) {
    const std::size_t index = (static_cast<std::size_t>(layer) * tiles_y_ + tile_y) * tiles_x_ + tile_x;
    return {.x = tile_x * VoxelTile::side,
            .y = tile_y * VoxelTile::side,
            .z = layer * layer_depth_,
            .depth = layer_depth_,
            .sums = sums_.data() + index * VoxelTile::columns * layer_depth_};
}

bool CpuBackprojector::is_visible(const VoxelTile& tile) const {
    const auto spans = std::span(plan_->visible).subspan(tile.y, std::min(VoxelTile::side, plan_->size[1] - tile.y));
    return std::ranges::any_of(
        spans, [&](IndexSpan span) { return span.first < tile.x + VoxelTile::side && span.end > tile.x; });
}

void CpuBackprojector::add(const ColumnPanels& panels, int first_view, int views, const Progress& progress) {
    const auto batch = std::span(plan_->views).subspan(first_view, views);
    const tbb::blocked_range3d<int> tiles(0, layers_, 1, 0, tiles_y_, square_tiles, 0, tiles_x_, square_tiles);
    const auto add_tiles = [&](const tbb::blocked_range3d<int>& square) {
        progress.throw_if_cancelled();
        for (int slot = 0; slot < views; slot += views_at_once_) {
            const auto some = batch.subspan(slot, std::min(views_at_once_, views - slot));
            for (int tile_y = square.rows().begin(); tile_y < square.rows().end(); ++tile_y) {
                for (int tile_x = square.cols().begin(); tile_x < square.cols().end(); ++tile_x) {
                    if (const VoxelTile tile = tile_at(tile_x, tile_y, square.pages().begin()); is_visible(tile)) {
                        backproject_tile(target_, panels.stack(), slot, some, tile);
                    }
                }
            }
        }
    };
    tbb::parallel_for(tiles, add_tiles, tbb::simple_partitioner());
}

void CpuBackprojector::write(VolumeSink& sink, int first_z) {
    const int size_z = plan_->size[2];
    const std::size_t slice_voxels = plan_->slice_voxels();
    const std::size_t slice_stride = slice_voxels + line_floats;
    // One cache line of each column becomes sixteen slices.
    Buffer<float> slices(slice_stride * line_floats);
    for (int z = 0; z < size_z; z += line_floats) {
        tbb::parallel_for(0, plan_->size[1], [&](int y) {
            float* const row = slices.data() + static_cast<std::size_t>(y) * plan_->size[0];
            for (int x = plan_->visible[y].first; x < plan_->visible[y].end; ++x) {
                const VoxelTile tile = tile_at(x / VoxelTile::side, y / VoxelTile::side, z / layer_depth_);
                const int first = ((y - tile.y) * VoxelTile::side + x - tile.x) * tile.depth + z - tile.z;
                for (int k = 0; k < line_floats; ++k) {
                    row[k * slice_stride + x] = tile.sums[first + k];
                }
            }
        });
        tbb::parallel_for(0, std::min(line_floats, size_z - z), [&](int k) {
            sink.write_slice(first_z + z + k, slices.span().subspan(k * slice_stride, slice_voxels));
        });
    }
}

}  // namespace conetrack
