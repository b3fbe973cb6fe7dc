#include "recon/fdk.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/numbers.h"
#include "recon/precision.h"

namespace conetrack {
namespace {

/// Filtering spreads an offset panel's data past its short edge, and voxels that fall there need it.
/// Returns the extra columns, as a negative number if they lie before column 0.
int columns_past_short_edge(const UprightScan& scan, const Coverage& coverage) {
    if (coverage.redundancy.kind != Redundancy::Kind::offset_panel) {
        return 0;
    }
    double before = 0;
    double after = 0;
    for (const UprightPanel& view : scan.views) {
        const ViewWeights& panel = view.weights;
        const double central_rad = std::atan2(panel.central_across, panel.central_depth);
        const double edge_rad =
            central_rad - coverage.redundancy.long_side * std::asin(coverage.radius_mm / view.radius_mm);
        const double across_mm = panel.distance_mm * std::tan(std::clamp(edge_rad, -1.4, 1.4));
        const double column = (across_mm - panel.first_across_mm) / panel.column_step_mm;
        before = std::max(before, -column);
        after = std::max(after, column - (scan.panel.columns - 1));
    }
    const int extra = round_up(static_cast<int>(std::min(std::max(before, after), 2.0 * scan.panel.columns)) + 2, 32);
    return before > after ? -extra : extra;
}

RowFilterPlan plan_filter(const UprightScan& scan, const Coverage& coverage, const FdkOptions& options) {
    const int extra = columns_past_short_edge(scan, coverage);
    const int filtered_columns = scan.panel.columns + std::abs(extra);
    RampFilter ramp(2 * filtered_columns, options.filter, options.cutoff, options.binning);
    RowFilterPlan plan{.panel = scan.panel,
                       .read = {.count = scan.panel.rows},
                       .filtered = {.count = scan.panel.rows},
                       .transposed = scan.transposed,
                       .flipped = scan.flipped,
                       .resample = scan.tilted,
                       .extend = options.extend,
                       .redundancy = coverage.redundancy,
                       .views = {},
                       .response = std::move(ramp.response),
                       .first_column = std::min(extra, 0),
                       .filtered_columns = filtered_columns};
    float largest_scale = 0;
    for (std::size_t index = 0; index < scan.views.size(); ++index) {
        const UprightPanel& view = scan.views[index];
        ViewWeights& weights = plan.views.emplace_back(view.weights);
        weights.orbit_rad = static_cast<float>(coverage.shares[index].orbit_rad);
        weights.scale = static_cast<float>(coverage.shares[index].width_rad * weights.distance_mm /
                                           (view.radius_mm * std::abs(weights.column_step_mm)));
        largest_scale = std::max(largest_scale, weights.scale);
    }
    const double largest_share = coverage.redundancy.kind == Redundancy::Kind::full ? 0.5 : 1;
    plan.gain = static_cast<float>(largest_scale * largest_share * ramp.gain * (scan.tilted ? resampling_gain : 1));
    return plan;
}

UprightView project_grid(const UprightPanel& view, const Grid& grid, int first_column) {
    const ViewWeights& panel = view.weights;
    const Matrix3 steps = grid.direction * grid.spacing_mm.asDiagonal();
    const Vector3 start = grid.origin_mm - view.source_mm;
    const auto over_indices = [&](const Vector3& gradient) {
        return Eigen::Vector4f(Eigen::Vector4d(gradient.dot(steps.col(0)), gradient.dot(steps.col(1)),
                                               gradient.dot(steps.col(2)), gradient.dot(start))
                                   .cast<float>());
    };
    const double foot_column = -double{panel.first_across_mm} / panel.column_step_mm - first_column;
    const double distance = panel.distance_mm;
    const auto w = over_indices(view.normal / view.radius_mm);
    const auto u =
        over_indices((distance / panel.column_step_mm * view.across + foot_column * view.normal) / view.radius_mm);
    const auto v = over_indices(distance / panel.row_step_mm * grid.direction.col(2) / view.radius_mm);
    return {.ux = u[0],
            .uy = u[1],
            .u0 = u[3],
            .wx = w[0],
            .wy = w[1],
            .w0 = w[3],
            .vz = v[2],
            .v0 = v[3],
            .source_row = -panel.first_height_mm / panel.row_step_mm};
}

std::vector<IndexSpan> spans_within(const Orbit& orbit, double radius_mm, const Grid& grid) {
    const Vector3 axis_mm = grid.direction.transpose() * (orbit.centre_mm - grid.origin_mm);
    const auto index_at = [&](double x_mm) {
        return static_cast<int>(std::clamp<double>(std::ceil(x_mm / grid.spacing_mm.x()), 0, grid.size[0]));
    };
    std::vector<IndexSpan> spans;
    for (int y = 0; y < grid.size[1]; ++y) {
        const double y_mm = y * grid.spacing_mm.y() - axis_mm.y();
        const double half_chord_mm = std::sqrt(std::max(radius_mm * radius_mm - y_mm * y_mm, 0.0));
        spans.push_back({.first = index_at(axis_mm.x() - half_chord_mm), .end = index_at(axis_mm.x() + half_chord_mm)});
    }
    if (std::ranges::all_of(spans, [](IndexSpan span) { return span.first == span.end; })) {
        throw SettingError(
            fmt::format("the volume lies outside the field of view, which reaches {:.1f} mm from the axis", radius_mm));
    }
    return spans;
}

void check_height(const UprightScan& scan, const Coverage& coverage, const Grid& grid) {
    const double reach_mm = coverage.half_height_mm * (1 + coverage.radius_mm / scan.views[0].radius_mm);
    if (std::abs(grid.centre_mm().dot(scan.orbit.axis())) - grid.size[2] * grid.spacing_mm.z() / 2 > reach_mm) {
        throw SettingError(
            fmt::format("the volume lies outside the field of view, which reaches {:.1f} mm along the axis", reach_mm));
    }
}

void check_calibration(const PixelCalibration& calibration, const ScanGeometry& geometry) {
    std::size_t panels = 1;
    for (const ViewAir& view : calibration.views) {
        panels = std::max<std::size_t>({panels, view.panel + 1U, view.next_panel + 1U});
    }
    const auto fits = [](const auto& values, std::size_t count) { return values.empty() || values.size() == count; };
    const std::size_t pixels = geometry.panel.pixels();
    if (!fits(calibration.dark, pixels) || !fits(calibration.views, geometry.views.size()) ||
        (calibration.offset.size() < panels * pixels && (panels > 1 || !calibration.offset.empty())) ||
        calibration.offset.size() % pixels != 0) {
        throw SettingError("the calibration is for a panel of another size, or for another number of views");
    }
}

}  // namespace

FbpPlan plan_fdk(const ScanGeometry& geometry, const Grid& grid, const FdkOptions& options) {
    grid.validate();
    const UprightScan scan(geometry);
    const Coverage coverage(scan);
    if (!grid.direction.col(2).isApprox(scan.orbit.axis(), 1e-6)) {
        throw SettingError("the volume's third axis must be the rotation axis");
    }
    check_height(scan, coverage, grid);
    check_calibration(options.calibration, geometry);
    const auto is_finite = [](const Vector3& shift_mm) { return shift_mm.allFinite(); };
    if (!options.shifts_mm.empty() &&
        (options.shifts_mm.size() != scan.views.size() || !std::ranges::all_of(options.shifts_mm, is_finite))) {
        throw SettingError("motion needs one finite shift for each view");
    }
    FbpPlan plan{.calibration = options.calibration,
                 .correction = plan_correction(options.corrections, geometry, options.binning),
                 .filter = plan_filter(scan, coverage, options),
                 .backprojection = {},
                 .precision = options.precision.value_or(Precision::half)};
    BackprojectionPlan& backprojection = plan.backprojection;
    backprojection.size = grid.size;
    backprojection.panel = {.columns = plan.filter.filtered_columns, .rows = scan.panel.rows};
    backprojection.visible = options.mask ? spans_within(scan.orbit, coverage.radius_mm, grid)
                                          : std::vector<IndexSpan>(grid.size[1], {.first = 0, .end = grid.size[0]});
    for (std::size_t view = 0; view < scan.views.size(); ++view) {
        Grid moved = grid;
        moved.origin_mm += options.shifts_mm.empty() ? Vector3::Zero() : options.shifts_mm[view];
        backprojection.views.push_back(project_grid(scan.views[view], moved, plan.filter.first_column));
    }
    plan.slices = share_of_slices(plan, options.share);
    return plan;
}

void check_pairing(const ScanGeometry& geometry, const ProjectionSource& source) {
    const StackShape shape = source.shape();
    if (shape.views != geometry.view_count() || shape.panel != geometry.panel) {
        throw GeometryError(fmt::format(
            "there are {} images of {} x {} pixels, but the geometry has {} views of {} x {}", shape.views,
            shape.panel.columns, shape.panel.rows, geometry.view_count(), geometry.panel.columns, geometry.panel.rows));
    }
}

FbpReport fdk(Device& device, const ScanGeometry& geometry, const ProjectionSource& source, const Grid& grid,
              VolumeSink& sink, const FdkOptions& options, const Progress& progress) {
    check_pairing(geometry, source);
    FbpPlan plan = plan_fdk(geometry, grid, options);
    if (!options.precision && device.has_half_precision()) {
        plan.precision = device.with_threads([&] { return sufficient_precision(plan, source); });
    }
    FbpReport report = device.filtered_backprojection(plan, source, sink, progress);
    // Slabs read some rows twice.
    report.repaired_pixels =
        std::llround(static_cast<double>(report.repaired_pixels) / std::max(report.scans_read, 1.0));
    return report;
}

}  // namespace conetrack
