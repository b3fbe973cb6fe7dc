#include "recon/iterative/plane_panels.h"

#include <Eigen/Geometry>
#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "core/numbers.h"
#include "recon/thinned_scan.h"

namespace conetrack {
namespace {

using Range = Eigen::AlignedBox1d;
using Number = Eigen::Matrix<double, 1, 1>;

/// Round a panel, so that it can be interpolated up to its edges.
constexpr int spare_pixels = 2;

/// One view in a domain's voxels, of which number k reaches from k to k + 1.
struct Sight {
    const Grid* grid;
    Vector3 source;
    int axis;
    double distance;  ///< To the panel, which passes through the domain's middle.

    [[nodiscard]] Vector3 in_voxels(const Vector3& direction_mm) const {
        return (grid->direction.transpose() * direction_mm).cwiseQuotient(grid->spacing_mm);
    }

    /// Where a ray in voxels meets the panel, across z. One that never does is far out on its side.
    [[nodiscard]] Number across(const Vector3& ray) const {
        return Number(ray[1 - axis] / std::max(ray[axis] / distance, 1e-9));
    }
};

/// What the real panel, the domain's cylinder and its box all cover.
Range shadow_across(const Sight& sight, const ViewGeometry& real, PanelSize panel, const Vector3& central,
                    const Vector3& axis, double half_fan_rad) {
    Range on_panel;
    Range on_cylinder;
    Range on_box;
    for (const int first : {0, 1}) {
        on_cylinder.extend(
            sight.across(sight.in_voxels(Eigen::AngleAxisd((2 * first - 1) * half_fan_rad, axis) * central)));
        for (const int second : {0, 1}) {
            const Vector2 corner(first * panel.columns - 0.5, second * panel.rows - 0.5);
            on_panel.extend(sight.across(sight.in_voxels(real.pixel_mm(corner) - real.source_mm)));
            on_box.extend(
                sight.across(Vector3(first * sight.grid->size[0], second * sight.grid->size[1], 0) - sight.source));
        }
    }
    return on_panel.intersection(on_cylinder).intersection(on_box);
}

/// Pixels that cover a range from the source, with their edges on those of the voxels if the sizes agree.
std::pair<BoxLattice, int> lattice_over(const Range& range, double source, double pitch) {
    if (range.isEmpty()) {
        return {{.start = 0, .step = static_cast<float>(pitch)}, 0};
    }
    const double first = std::floor((source + range.min()[0]) / pitch) - spare_pixels;
    const double end = std::ceil((source + range.max()[0]) / pitch) + spare_pixels;
    return {{.start = static_cast<float>(first * pitch - source), .step = static_cast<float>(pitch)},
            static_cast<int>(std::min(end - first, 1e6))};
}

}  // namespace

Subsets::Subsets(const UprightScan& scan, int count)
    : Subsets(scan, {spread_indices(static_cast<int>(scan.views.size()), static_cast<int>(scan.views.size()))}, count) {
}

Subsets::Subsets(const UprightScan& scan, std::vector<std::vector<int>> bins, int count) : starts{0} {
    for (std::vector<int>& bin : bins) {
        std::ranges::stable_sort(bin, {}, [&](int view) { return scan.views[view].angle_rad; });
    }
    auto stride = static_cast<long>(std::ceil(count / (1 + std::numbers::phi)));
    while (std::gcd(stride, count) != 1) {
        ++stride;
    }
    std::vector<bool> is_taken(scan.views.size());
    for (int subset = 0; subset < count; ++subset) {
        for (const std::vector<int>& by_angle : bins) {
            for (auto rank = subset * stride % count; rank < std::ssize(by_angle); rank += count) {
                is_taken[views.emplace_back(by_angle[rank])] = true;
            }
            starts.push_back(static_cast<int>(views.size()));
        }
    }
    for (int view = 0; view < std::ssize(is_taken); ++view) {
        if (!is_taken[view]) {
            views.push_back(view);
        }
    }
}

PlanePanels::PlanePanels(const ScanGeometry& real, const UprightScan& scan, const Coverage& coverage,
                         const Domain& domain, const std::vector<int>& order, bool binned)
    : axis_(scan.orbit.axis()),
      voxel_mm_(domain.grid.spacing_mm.head<2>().maxCoeff()),
      redundancy_(coverage.redundancy) {
    const Grid& grid = domain.grid;
    const Vector2 pixel(coverage.column_pitch_mm / voxel_mm_, coverage.row_pitch_mm / grid.spacing_mm.z());
    const Vector2 wanted_pitch =
        binned ? pixel.cwiseMax(Vector2(1, std::min(1.0, pixel.y() * scan.panel.rows / 2))) : pixel;
    pitch_ = wanted_pitch.cwiseMax(0.25).cwiseMin(8);  // These keep boxes within `widest_box`.
    sheets_.spans = domain.spans();
    int most_columns = 1;
    int most_rows = 2 * sheet_granule;
    for (const int index : order) {
        const UprightPanel& view = scan.views[index];
        const Vector3 central = -(scan.orbit.frame.leftCols<2>() * scan.orbit.radial_mm(view.source_mm)).normalized();
        const int axis =
            std::abs(central.dot(grid.direction.col(0))) > std::abs(central.dot(grid.direction.col(1))) ? 0 : 1;
        const Vector3 source = grid.index_of(view.source_mm).array() + 0.5;
        const Sight sight{
            .grid = &grid, .source = source, .axis = axis, .distance = grid.size.at(axis) / 2.0 - source[axis]};
        const Range across = shadow_across(sight, real.views[index], real.panel, central, axis_,
                                           std::asin((domain.radius_mm + voxel_mm_) / view.radius_mm));
        const Matrix3 mm_from_voxels = grid.direction * grid.spacing_mm.asDiagonal();
        const auto ray_mm = [&](double across_voxels, double up_voxels) -> Vector3 {
            return mm_from_voxels * (sight.distance * Vector3::Unit(axis) + across_voxels * Vector3::Unit(1 - axis) +
                                     up_voxels * Vector3::UnitZ());
        };
        Range up;
        for (const double edge : {across.min()[0], across.max()[0]}) {
            for (const double slope : {domain.slopes[index].lowest, domain.slopes[index].highest}) {
                up.extend(Number(across.isEmpty() ? 0 : slope * ray_mm(edge, 0).dot(central) / grid.spacing_mm.z()));
            }
        }
        const auto [columns, column_count] = lattice_over(across, source[1 - axis], pitch_.x());
        const auto [rows, row_count] = lattice_over(up, source.z(), pitch_.y());
        most_columns = std::max(most_columns, column_count);
        most_rows = std::max(most_rows, row_count);
        sheets_.views.push_back({.axis = axis,
                                 .source_plane = static_cast<float>(source[axis]),
                                 .source_across = static_cast<float>(source[1 - axis]),
                                 .source_up = static_cast<float>(source.z()),
                                 .inverse_distance = static_cast<float>(1 / sight.distance),
                                 .across = columns,
                                 .up = rows,
                                 .columns = {.first = 0, .end = column_count}});
        Matrix3 ray_from_pixel;
        ray_from_pixel << pitch_.x() * mm_from_voxels.col(1 - axis), pitch_.y() * mm_from_voxels.col(2),
            ray_mm(columns.edge(0.5F), rows.edge(0.5F));
        panels_.push_back({.view = index,
                           .ray_from_pixel = ray_from_pixel / std::abs(sight.distance),
                           .central = central,
                           .slopes = domain.slopes[index]});
    }
    const int rows = round_up(most_rows, sheet_granule);
    sheets_.shape = {.size_x = grid.size[0],
                     .size_y = grid.size[1],
                     .size_z = grid.size[2],
                     .columns = round_up(most_columns, 16),
                     .rows = rows + (rows % (8 * sheet_granule) == 0 ? sheet_granule : 0)};
}

RebinningRule PlanePanels::rule(PanelSize stored) const {
    return {.stored_columns = stored.columns,
            .stored_rows = stored.rows,
            .columns = sheets_.shape.columns,
            .rows = sheets_.shape.rows,
            .redundancy = redundancy_,
            .inverse_voxel_mm = static_cast<float>(1 / voxel_mm_),
            .fading = 0,
            .takes_integrals = 0};
}

RebinnedView PlanePanels::rebinned(int slot, const Matrix3& stored_ray_from_pixel, PanelSize stored) const {
    const Panel& panel = panels_[slot];
    const IndexSpan columns = sheets_.views[slot].columns;
    const Vector3 middle(columns.end / 2.0, sheets_.shape.rows / 2.0, 1);
    Matrix3 map = stored_ray_from_pixel.inverse() * panel.ray_from_pixel;
    map /= (map * middle).z();
    const auto step_px = [&](int axis) -> Vector2 {
        return ((map * (middle + Vector3::Unit(axis))).hnormalized() - (map * middle).hnormalized()).cwiseAbs();
    };
    const auto samples = [&](int axis) {
        return static_cast<int>(std::clamp(std::ceil(step_px(axis).norm() - 0.25), 1.0, 32.0));
    };
    const Vector2 margin_px =
        (step_px(0) + step_px(1)).cwiseMin(Vector2(stored.columns, stored.rows) / 4).array() / 2 - 0.5;
    return {.slot = slot,
            .columns = columns,
            .stored_from_rebinned = {.x = form_of(map.row(0)), .y = form_of(map.row(1)), .w = form_of(map.row(2))},
            .column_samples = samples(0),
            .row_samples = samples(1),
            .margin_x = static_cast<float>(margin_px.x()),
            .margin_y = static_cast<float>(margin_px.y()),
            .along_mm = form_of(panel.central.transpose() * panel.ray_from_pixel),
            .across_mm = form_of(axis_.cross(panel.central).transpose() * panel.ray_from_pixel),
            .up_mm = form_of(axis_.transpose() * panel.ray_from_pixel),
            .lowest_slope = static_cast<float>(panel.slopes.lowest),
            .highest_slope = static_cast<float>(panel.slopes.highest)};
}

RebinningPlan PlanePanels::rebinning(const ScanGeometry& real, float fading) const {
    RebinningPlan plan{.rule = rule(real.panel), .views = std::vector<RebinnedView>(panels_.size())};
    plan.rule.fading = fading;
    plan.rule.takes_integrals = 1;
    for (int slot = 0; slot < std::ssize(panels_); ++slot) {
        const int view = panels_[slot].view;
        plan.views[view] = rebinned(slot, real.views[view].ray_from_pixel(), real.panel);
    }
    return plan;
}

RebinningPlan PlanePanels::rebinning(const PlanePanels& other) const {
    // As an image, such a panel has a row for each of its columns.
    const PanelSize stored{.columns = other.sheets_.shape.rows, .rows = other.sheets_.shape.columns};
    RebinningPlan plan{.rule = rule(stored)};
    for (int slot = 0; slot < std::ssize(panels_); ++slot) {
        Matrix3 ray_from_pixel = other.panels_[slot].ray_from_pixel;
        ray_from_pixel.col(0).swap(ray_from_pixel.col(1));
        RebinnedView& view = plan.views.emplace_back(rebinned(slot, ray_from_pixel, stored));
        view.margin_x = view.margin_y = -1e9F;
    }
    return plan;
}

}  // namespace conetrack
