#include "kernels/projection/cpu_projector.h"

#include <fmt/format.h>
#include <oneapi/tbb/parallel_for.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "core/numbers.h"
#include "core/stopwatch.h"
#include "kernels/cpu/parallel.h"

namespace conetrack {

bool is_summed_by_columns(const ViewGeometry& indexed, PanelSize panel) {
    const Vector3 middle_ray = indexed.pixel_mm(panel.centre_px()) - indexed.source_mm;
    const double reach = middle_ray.head<2>().norm();
    // Wide cones have rays that cross more slices than planes, and wide pixels turn too far within one tile.
    return has_upright_columns(indexed, panel) &&
           std::abs(middle_ray.z()) + std::abs(indexed.row_step_mm.z()) * panel.rows / 2 < 0.7 * reach &&
           indexed.column_step_mm.norm() * VoxelTile::columns < 0.2 * reach;
}

int main_axis_of_column(const ViewGeometry& indexed, int column) {
    const Vector3 ray = indexed.pixel_mm(Vector2(column - column % VoxelTile::columns, 0)) - indexed.source_mm;
    return std::abs(ray.x()) > std::abs(ray.y()) ? 0 : 1;
}

ViewGeometry with_rising_rows(const ViewGeometry& indexed, PanelSize panel) {
    return indexed.row_step_mm.z() < 0 ? indexed.resampled(Vector2(0, panel.rows - 1), Vector2(1, -1).asDiagonal())
                                       : indexed;
}

CpuProjector::CpuProjector(SimdTarget target, const VolumeSource& volume)
    : target_(target),
      grid_(volume.grid()),
      planes_({.columns = grid_.size[0], .rows = grid_.size[2]}, grid_.size[1], 64) {
    Buffer<float> room(grid_.voxels());
    const std::span<const float> values = volume.read(0, room.span());
    tbb::parallel_for(0, grid_.size[1], [&](int y) {
        const float* const row = &values[static_cast<std::size_t>(y) * grid_.size[0]];
        for (int first_x = 0; first_x < grid_.size[0]; first_x += 16) {
            for (int z = 0; z < grid_.size[2]; ++z) {
                for (int x = first_x; x < std::min(first_x + 16, grid_.size[0]); ++x) {
                    planes_.column(y, x)[z] = row[z * grid_.slice_voxels() + x];
                }
            }
        }
    });
}

// With the panel's columns parallel to z, a plane of voxels falls on the rays as a panel falls on columns of voxels in
// backprojection: one blend of two columns, at evenly spaced rows. So that kernel serves, with the roles exchanged.
void CpuProjector::sum_upright(const ViewGeometry& view, int first_column, Image& sums) const {
    const Vector3 first_ray = view.pixel_mm(Vector2(first_column, 0)) - view.source_mm;
    const int main = main_axis_of_column(view, first_column);
    const int other = 1 - main;
    const Vector3 start = first_ray / first_ray[main];
    const Vector3 step = view.column_step_mm / first_ray[main];
    const double rise = view.row_step_mm.z() / first_ray[main];
    const Vector3& source = view.source_mm;

    std::vector<UprightView> planes;
    for (int plane = 0; plane < grid_.size.at(main); ++plane) {
        const double ahead = plane - source[main];
        const auto by_column = static_cast<float>(source[other] * step[main] + ahead * step[other]);
        const auto depth_by_column = static_cast<float>(step[main]);
        // A tile's columns are numbered x + 4 y.
        planes.push_back({.ux = by_column,
                          .uy = VoxelTile::side * by_column,
                          .u0 = static_cast<float>(source[other] + ahead * start[other]),
                          .wx = depth_by_column,
                          .wy = VoxelTile::side * depth_by_column,
                          .w0 = ahead * rise > 0 ? 1.0F : -1.0F,
                          .vz = static_cast<float>(ahead * rise),
                          .v0 = static_cast<float>(ahead * start.z()),
                          .source_row = static_cast<float>(source.z())});
    }
    alignas(64) std::array<float, std::size_t{VoxelTile::columns} * VoxelTile::max_depth> tile_sums{};
    const auto rows = static_cast<int>(sums.rows());
    for (int first_row = 0; first_row < rows; first_row += VoxelTile::max_depth) {
        const int count = std::min(VoxelTile::max_depth, rows - first_row);
        const VoxelTile tile{.x = 0, .y = 0, .z = first_row, .depth = round_up(count, 16), .sums = tile_sums.data()};
        tile_sums.fill(0);
        backproject_tile(target_, main == 1 ? planes_.stack() : planes_.stack_across(), 0, planes, tile);
        for (int column = 0; column < std::min<Eigen::Index>(VoxelTile::columns, sums.cols() - first_column);
             ++column) {
            // The kernel divides by depth squared, and the ray's extent is depth times that of the first.
            const auto scale = static_cast<float>((1 + column * step[main]) / std::abs(first_ray[main]));
            sums.col(first_column + column).segment(first_row, count) =
                scale * Eigen::Map<Eigen::ArrayXf>(&tile_sums.at(static_cast<std::size_t>(column) * tile.depth), count);
        }
    }
}

float CpuProjector::sum_ray(const Vector3& source, const Vector3& ray) const {
    const Triple<int> size{grid_.size[0], grid_.size[1], grid_.size[2]};
    const auto path = JosephRay<double>::of(triple_of<double>(source), triple_of<double>(ray), size);
    const Triple<int> sizes = size.from(path.axis);
    const ColumnStack stack = planes_.stack();
    const auto [ahead, across, up] = Triple<std::ptrdiff_t>{stack.column_stride, stack.slot_stride, 1}.from(path.axis);
    double sum = 0;
    for (int plane = path.first; plane <= path.last; ++plane) {
        const double a = std::clamp(path.across + plane * path.across_step + 1, 0.0, sizes.y + 0.9999999);
        const double b = std::clamp(path.up + plane * path.up_step + 1, 0.0, sizes.z + 0.9999999);
        const auto whole_a = static_cast<int>(a);
        const auto whole_b = static_cast<int>(b);
        const float* const corner = stack.first + plane * ahead + (whole_a - 1) * across + (whole_b - 1) * up;
        const double low = corner[0] + (a - whole_a) * (corner[across] - corner[0]);
        const double high = corner[up] + (a - whole_a) * (corner[up + across] - corner[up]);
        sum += low + (b - whole_b) * (high - low);
    }
    return static_cast<float>(sum / path.extent);
}

Image CpuProjector::project(const ViewGeometry& view, PanelSize panel) const {
    const ViewGeometry indexed = in_voxels(view, grid_);
    const bool by_columns = is_summed_by_columns(indexed, panel);
    Image sums(panel.rows, panel.columns);
    if (by_columns) {
        const ViewGeometry rising = with_rising_rows(indexed, panel);
        tbb::parallel_for(0, divide_up(panel.columns, VoxelTile::columns),
                          [&](int tile) { sum_upright(rising, tile * VoxelTile::columns, sums); });
        if (indexed.row_step_mm.z() < 0) {
            sums.colwise().reverseInPlace();
        }
    }
    tbb::parallel_for(0, panel.rows, [&](int row) {
        for (int column = 0; column < panel.columns; ++column) {
            const Vector2 pixel(column, row);
            const float sum = by_columns ? sums(row, column)
                                         : sum_ray(indexed.source_mm, indexed.pixel_mm(pixel) - indexed.source_mm);
            sums(row, column) = sum * static_cast<float>((view.pixel_mm(pixel) - view.source_mm).norm());
        }
    });
    return sums;
}

ProjectionReport project_on_cpu(SimdTarget target, const VolumeSource& volume, const ScanGeometry& geometry,
                                VolumeSink& stack, const Progress& progress) {
    const CpuProjector projector(target, volume);
    const Stopwatch stopwatch;
    for_each_index(geometry.view_count(), "Projecting", progress, [&](int view) {
        Image image = projector.project(geometry.views[view], geometry.panel);
        stack.write_slice(view, pixels_of(image));
    });
    return {.variant = fmt::format("CPU, {}", name_of(target)), .kernel_seconds = stopwatch.seconds()};
}

}  // namespace conetrack
