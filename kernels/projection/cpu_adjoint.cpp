#include "kernels/projection/cpu_adjoint.h"

#include <oneapi/tbb/parallel_for.h>

#include <algorithm>
#include <cmath>
#include <vector>

#include "core/stopwatch.h"
#include "kernels/line_integrals/line_integrals.h"
#include "kernels/projection/cpu_projector.h"

namespace conetrack {
namespace {

using Planes = tbb::blocked_range<int>;

/// Sums over a column's first rows: of their values, and of each value times its row.
struct Moments {
    double zeroth = 0;
    double first = 0;
};

/// A thread owns some planes across the rays' main axis, so no two add to one voxel.
class Adjoint {
public:
    Adjoint(const Grid& grid, PanelSize panel)
        : grid_(grid),
          panel_(panel),
          shape_(ProjectionShape::of_volume(grid.size[0], grid.size[1], grid.size[2])),
          sums_(static_cast<std::size_t>(shape_.strides().y) * (grid.size[1] + 3)) {}

    void add(const ViewGeometry& view, Image image) {
        tbb::parallel_for(0, panel_.rows, [&](int row) {
            for (int column = 0; column < panel_.columns; ++column) {
                image(row, column) *= static_cast<float>((view.pixel_mm(Vector2(column, row)) - view.source_mm).norm());
            }
        });
        const ViewGeometry indexed = in_voxels(view, grid_);
        if (!is_summed_by_columns(indexed, panel_)) {
            add_rays(indexed, image);
            return;
        }
        if (indexed.row_step_mm.z() < 0) {
            image.colwise().reverseInPlace();
        }
        add_columns(with_rising_rows(indexed, panel_), image);
    }

    void write(VolumeSink& sink) {
        tbb::parallel_for(0, grid_.size[2], [&](int z) {
            Image slice = Eigen::Map<const Image, 0, Eigen::Stride<Eigen::Dynamic, Eigen::Dynamic>>(
                first_voxel() + z, grid_.size[1], grid_.size[0], {shape_.strides().y, shape_.strides().x});
            sink.write_slice(z, pixels_of(slice));
        });
    }

private:
    float* first_voxel() { return sums_.data() + shape_.strides().x + shape_.strides().y + 1; }

    void add_columns(const ViewGeometry& view, const Image& image) {
        const std::size_t stride = panel_.rows + 1;
        moments_.resize(stride * panel_.columns);
        tbb::parallel_for(0, panel_.columns, [&](int column) {
            Moments sums;
            for (int row = 0; row < panel_.rows; ++row) {
                const double value = image(row, column);
                sums = {.zeroth = sums.zeroth + value, .first = sums.first + value * row};
                moments_[column * stride + row + 1] = sums;
            }
        });
        for (const int axis : {0, 1}) {
            tbb::parallel_for(Planes(0, grid_.size.at(axis), 8), [&](const Planes& planes) {
                std::vector<double> ramps(grid_.size[2] + 2);
                for (int column = 0; column < panel_.columns; ++column) {
                    if (main_axis_of_column(view, column) == axis) {
                        add_column(view, column, axis, planes, ramps);
                    }
                }
            });
        }
    }

    // Linear interpolation's weight is the second difference of a ramp. The ramps of all rows below a height add up to
    // two running sums, so a voxel costs one look, however many rows pass it.
    void add_column(const ViewGeometry& view, int column, int axis, const Planes& planes, std::vector<double>& ramps) {
        const Vector3 ray = view.pixel_mm(Vector2(column, 0)) - view.source_mm;
        const Moments* const moments = &moments_[static_cast<std::size_t>(column) * (panel_.rows + 1)];
        const std::ptrdiff_t plane_stride = shape_.strides().from(axis).x;
        const std::ptrdiff_t side_stride = shape_.strides().from(1 - axis).x;
        for (int plane = planes.begin(); plane < planes.end(); ++plane) {
            const double share = (plane - view.source_mm[axis]) / ray[axis];
            const double side = view.source_mm[1 - axis] + share * ray[1 - axis];
            if (share <= 1e-9 || side <= -1 || side >= grid_.size.at(1 - axis)) {
                continue;
            }
            const double lowest = view.source_mm.z() + share * ray.z();
            const double rise = share * view.row_step_mm.z();
            const auto voxel_at = [&](double z) { return static_cast<int>(std::clamp<double>(z, 0, grid_.size[2])); };
            const int first = voxel_at(lowest);
            const int end = voxel_at(lowest + rise * (panel_.rows - 1) + 2);
            const double rows_a_voxel = 1 / rise;
            const double rows = panel_.rows;
            for (int z = first - 1; z <= end; ++z) {
                const double row = (z - lowest) * rows_a_voxel;
                const Moments below = moments[static_cast<int>(clamped(row + 1, 0.0, rows))];
                ramps[z + 1] = row * below.zeroth - below.first;
            }
            const double left = std::floor(side);
            float* const near = first_voxel() + plane * plane_stride + static_cast<int>(left) * side_stride;
            float* const far = near + side_stride;
            const double scale = rise / std::abs(ray[axis]);
            const auto near_weight = static_cast<float>(scale * (1 - (side - left)));
            const auto far_weight = static_cast<float>(scale * (side - left));
            for (int z = first; z < end; ++z) {
                const auto value = static_cast<float>(ramps[z] - 2 * ramps[z + 1] + ramps[z + 2]);
                near[z] += near_weight * value;
                far[z] += far_weight * value;
            }
        }
    }

    void add_rays(const ViewGeometry& view, const Image& image) {
        rays_.resize(panel_.pixels());
        tbb::parallel_for(0, panel_.columns, [&](int column) {
            for (int row = 0; row < panel_.rows; ++row) {
                const auto path = JosephRay<double>::of(
                    triple_of<double>(view.source_mm),
                    triple_of<double>(view.pixel_mm(Vector2(column, row)) - view.source_mm), shape_.size());
                rays_[static_cast<std::size_t>(column) * panel_.rows + row] = {path, image(row, column) / path.extent};
            }
        });
        for (const int axis : {0, 1, 2}) {
            if (std::ranges::none_of(rays_, [&](const auto& ray) { return ray.first.axis == axis; })) {
                continue;
            }
            tbb::parallel_for(Planes(0, grid_.size.at(axis), 32), [&](const Planes& planes) {
                for (const auto& [path, value] : rays_) {
                    if (path.axis == axis) {
                        add_ray(path, value, planes);
                    }
                }
            });
        }
    }

    void add_ray(const JosephRay<double>& path, double value, const Planes& planes) {
        const Triple<int> sizes = shape_.size().from(path.axis);
        const Triple<int> strides = shape_.strides().from(path.axis);
        for (int plane = std::max(path.first, planes.begin()); plane < std::min(path.last + 1, planes.end()); ++plane) {
            const double a = clamped(path.across + plane * path.across_step + 1, 0.0, sizes.y + 1.0);
            const double b = clamped(path.up + plane * path.up_step + 1, 0.0, sizes.z + 1.0);
            const auto whole_a = static_cast<int>(a);
            const auto whole_b = static_cast<int>(b);
            float* const corner = sums_.data() + std::ptrdiff_t{plane + 1} * strides.x +
                                  std::ptrdiff_t{whole_a} * strides.y + std::ptrdiff_t{whole_b} * strides.z;
            const auto high = static_cast<float>(value * (b - whole_b));
            const auto low = static_cast<float>(value) - high;
            const auto across = static_cast<float>(a - whole_a);
            corner[0] += low - across * low;
            corner[strides.y] += across * low;
            corner[strides.z] += high - across * high;
            corner[strides.y + strides.z] += across * high;
        }
    }

    Grid grid_;
    PanelSize panel_;
    ProjectionShape shape_;
    Buffer<float> sums_;
    std::vector<Moments> moments_;
    std::vector<std::pair<JosephRay<double>, double>> rays_;
};

}  // namespace

ProjectionReport backproject_on_cpu(const ProjectionSource& views, const ScanGeometry& geometry, const Grid& grid,
                                    VolumeSink& sink, const Progress& progress) {
    const Stopwatch stopwatch;
    Adjoint adjoint(grid, geometry.panel);
    for (int view = 0; view < geometry.view_count(); ++view) {
        progress.report("Backprojecting", static_cast<double>(view) / geometry.view_count());
        adjoint.add(geometry.views[view], read_line_integrals(views, {}, view));
    }
    adjoint.write(sink);
    return {.variant = "CPU", .kernel_seconds = stopwatch.seconds()};
}

}  // namespace conetrack
