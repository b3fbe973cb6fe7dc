#include "kernels/projection/cpu_projector.h"

#include <fmt/format.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>

#include <algorithm>

#include "core/buffer.h"
#include "core/numbers.h"
#include "core/stopwatch.h"
#include "kernels/cpu/cache_lines.h"
#include "kernels/cpu/parallel.h"
#include "kernels/line_integrals/line_integrals.h"
#include "kernels/projection/ray_fans.h"

namespace conetrack {
namespace {

constexpr int guard = VoxelColumns<float>::guard;

std::ptrdiff_t guarded_stride(const Grid& grid) {
    return column_stride(grid.size[2] + 2 * guard);
}

/// Also an odd number of cache lines.
std::ptrdiff_t row_stride(const Grid& grid) {
    return guarded_stride(grid) * (grid.size[0] / 2 * 2 + 1);
}

/// A volume of zeros, stored as VoxelColumns.
class StandingVolume {
public:
    explicit StandingVolume(const Grid& grid)
        : grid_(&grid),
          column_stride_(guarded_stride(grid)),
          row_stride_(row_stride(grid)),
          values_(row_stride_ * grid.size[1]) {}

    template <class Value>
    VoxelColumns<Value> columns() {
        return {.first = values_.data() + guard,
                .strides = {.x = column_stride_, .y = row_stride_, .z = 1},
                .size = {.x = grid_->size[0], .y = grid_->size[1], .z = grid_->size[2]},
                .spacing_mm = triple_of<float>(grid_->spacing_mm)};
    }

    void read(const VolumeSource& volume) {
        Buffer<float> room(grid_->voxels());
        const std::span<const float> values = volume.read(0, room.span());
        tbb::parallel_for(0, grid_->size[1], [&](int y) {
            const float* const row = &values[static_cast<std::size_t>(y) * grid_->size[0]];
            for (int first_x = 0; first_x < grid_->size[0]; first_x += line_floats) {
                for (int z = 0; z < grid_->size[2]; ++z) {
                    for (int x = first_x; x < std::min(first_x + line_floats, grid_->size[0]); ++x) {
                        values_.data()[y * row_stride_ + x * column_stride_ + guard + z] =
                            row[z * grid_->slice_voxels() + x];
                    }
                }
            }
        });
    }

    void write(VolumeSink& sink) const {
        tbb::parallel_for(0, grid_->size[2], [&](int z) {
            Image slice = Eigen::Map<const Image, 0, Eigen::Stride<Eigen::Dynamic, Eigen::Dynamic>>(
                values_.data() + guard + z, grid_->size[1], grid_->size[0], {row_stride_, column_stride_});
            sink.write_slice(z, pixels_of(slice));
        });
    }

private:
    const Grid* grid_;
    std::ptrdiff_t column_stride_;
    std::ptrdiff_t row_stride_;
    Buffer<float> values_;
};

Image project_view(SimdTarget target, const VoxelColumns<const float>& voxels, const PanelFans& fans, PanelSize panel) {
    Image image(panel.rows, panel.columns);
    tbb::parallel_for(0, fans.lines(), [&](int line) {
        for (int index = 0; index < fans.fans_in_line(); ++index) {
            const RayFan fan = fans.fan(line, index);
            const RayFan::Values sums = sum_fan(target, voxels, fan);
            for (int ray = 0; ray < fan.count; ++ray) {
                image(fans.pixel(line, index, ray)) = sums[ray];
            }
        }
    });
    return image;
}

void spread_view(SimdTarget target, const VoxelColumns<float>& voxels, const PanelFans& fans, const Image& image) {
    constexpr int most_planes = 64;  // Their columns stay in the cache from one line to the next.
    const int count = fans.fans_in_line();
    std::vector<RayFan::Values> values(static_cast<std::size_t>(fans.lines()) * count);
    std::vector<RayFan> rays(values.size());
    tbb::parallel_for(0, count, [&](int index) {
        for (int line = 0; line < fans.lines(); ++line) {
            const std::size_t place = static_cast<std::size_t>(line) * count + index;
            rays[place] = fans.fan(line, index);
            for (int ray = 0; ray < rays[place].count; ++ray) {
                values[place][ray] = image(fans.pixel(line, index, ray));
            }
        }
    });
    // A thread owns some planes across the rays' main axis, so no two add to one voxel.
    for (const int axis : {0, 1, 2}) {
        const int size = voxels.size.from(axis).x;
        const int parts =
            std::min(round_up(divide_up(size, most_planes), tbb::this_task_arena::max_concurrency()), size);
        tbb::parallel_for(0, parts, [&](int part) {
            const Planes own{.axis = axis, .first = size * part / parts, .end = size * (part + 1) / parts};
            for (std::size_t place = 0; place < rays.size(); ++place) {
                spread_fan(target, voxels, rays[place], values[place], own);
            }
        });
    }
}

ProjectionReport report_of(SimdTarget target, const Stopwatch& stopwatch) {
    return {.variant = fmt::format("CPU, {}", name_of(target)), .kernel_seconds = stopwatch.seconds()};
}

}  // namespace

double cpu_projector_bytes(const Grid& grid) {
    return static_cast<double>(row_stride(grid)) * grid.size[1] * sizeof(float);
}

ProjectionReport project_on_cpu(SimdTarget target, const VolumeSource& volume, const ScanGeometry& geometry,
                                VolumeSink& stack, const Progress& progress) {
    StandingVolume standing(volume.grid());
    standing.read(volume);
    const Stopwatch stopwatch;
    for_each_index(geometry.view_count(), "Projecting", progress, [&](int view) {
        const PanelFans fans(in_voxels(geometry.views[view], volume.grid()), geometry.panel);
        Image image = project_view(target, standing.columns<const float>(), fans, geometry.panel);
        stack.write_slice(view, pixels_of(image));
    });
    return report_of(target, stopwatch);
}

ProjectionReport backproject_on_cpu(SimdTarget target, const ProjectionSource& views, const ScanGeometry& geometry,
                                    const Grid& grid, VolumeSink& sink, const Progress& progress) {
    const Stopwatch stopwatch;
    StandingVolume sums(grid);
    for (int view = 0; view < geometry.view_count(); ++view) {
        progress.report("Backprojecting", static_cast<double>(view) / geometry.view_count());
        const PanelFans fans(in_voxels(geometry.views[view], grid), geometry.panel);
        spread_view(target, sums.columns<float>(), fans, read_line_integrals(views, {}, view));
    }
    sums.write(sink);
    return report_of(target, stopwatch);
}

}  // namespace conetrack
