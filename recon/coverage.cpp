#include "recon/coverage.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "core/error.h"
#include "core/numbers.h"

namespace conetrack {
namespace {

constexpr double notable_gap_rad = radians(5);
constexpr double unbridgeable_gap_rad = radians(30);

/// Past this share of its width, an offset panel gains field of view from being weighted as one.
constexpr double offset_panel_threshold = 0.025;

/// The distinct angles of a scan, rising from 0 at the far side of its largest gap.
struct Stops {
    struct Stop {
        double angle_rad;
        std::vector<int> views;
    };
    std::vector<Stop> list;

    explicit Stops(const std::vector<UprightPanel>& views) {
        std::vector<int> order(views.size());
        std::iota(order.begin(), order.end(), 0);
        std::ranges::sort(order, {}, [&](int view) { return views[view].angle_rad; });
        const auto ahead = [&](int from, int to) {
            return std::fmod(views[to].angle_rad - views[from].angle_rad + 2 * pi, 2 * pi);
        };
        std::size_t start = 0;
        double largest = 2 * pi - (views[order.back()].angle_rad - views[order.front()].angle_rad);
        for (std::size_t k = 1; k < order.size(); ++k) {
            if (const double gap = ahead(order[k - 1], order[k]); gap > largest) {
                largest = gap;
                start = k;
            }
        }
        std::ranges::rotate(order, order.begin() + static_cast<std::ptrdiff_t>(start));

        const double same_rad = 0.02 * (2 * pi - largest) / static_cast<double>(views.size());
        for (const int view : order) {
            const double angle = ahead(order.front(), view);
            if (list.empty() || angle - list.back().angle_rad > same_rad) {
                list.push_back({.angle_rad = angle, .views = {}});
            }
            list.back().views.push_back(view);
        }
    }

    [[nodiscard]] double span_rad() const { return list.back().angle_rad; }
    [[nodiscard]] double closing_gap_rad() const { return 2 * pi - span_rad(); }
    [[nodiscard]] double mean_step_rad() const { return span_rad() / static_cast<double>(list.size() - 1); }

    [[nodiscard]] double largest_step_rad() const {
        double largest = 0;
        for (std::size_t k = 1; k < list.size(); ++k) {
            largest = std::max(largest, list[k].angle_rad - list[k - 1].angle_rad);
        }
        return largest;
    }

    /// A gap is judged against the scan's own steps, so that a sparse circle has none.
    [[nodiscard]] bool stands_out(double gap_rad, double least_rad) const {
        return gap_rad > least_rad && gap_rad > 6 * mean_step_rad();
    }

    [[nodiscard]] bool is_open() const {
        const double gap = closing_gap_rad();
        return gap > 0.999 * pi || stands_out(gap, unbridgeable_gap_rad) ||
               (gap > notable_gap_rad && gap > 3 * largest_step_rad());
    }

    /// `end_step_rad` is the step before the first stop and after the last.
    [[nodiscard]] std::vector<Coverage::Share> shares(std::size_t view_count, double end_step_rad) const {
        std::vector<Coverage::Share> result(view_count);
        for (std::size_t k = 0; k < list.size(); ++k) {
            const double angle = list[k].angle_rad;
            const double before = k > 0 ? angle - list[k - 1].angle_rad : end_step_rad;
            const double after = k + 1 < list.size() ? list[k + 1].angle_rad - angle : end_step_rad;
            for (const int view : list[k].views) {
                result[view] = {.orbit_rad = angle + end_step_rad / 2,
                                .width_rad = (before + after) / 2 / static_cast<double>(list[k].views.size())};
            }
        }
        return result;
    }
};

/// The fan angles that every view reaches on either side of the axis.
struct Fan {
    double clockwise_rad = pi;
    double anticlockwise_rad = pi;
    double orbit_radius_mm = std::numeric_limits<double>::max();

    explicit Fan(const UprightScan& scan) {
        for (const UprightPanel& view : scan.views) {
            const double first = view.weights.fan_rad(0);
            const double last = view.weights.fan_rad(scan.panel.columns - 1);
            clockwise_rad = std::min(clockwise_rad, -std::min(first, last));
            anticlockwise_rad = std::min(anticlockwise_rad, std::max(first, last));
            orbit_radius_mm = std::min(orbit_radius_mm, view.radius_mm);
        }
    }

    [[nodiscard]] double short_side_rad() const { return std::min(clockwise_rad, anticlockwise_rad); }
    [[nodiscard]] double long_side_rad() const { return std::max(clockwise_rad, anticlockwise_rad); }
    [[nodiscard]] bool is_offset() const {
        return (long_side_rad() - short_side_rad()) / 2 > offset_panel_threshold * (long_side_rad() + short_side_rad());
    }
    [[nodiscard]] double radius_mm(double side_rad) const { return orbit_radius_mm * std::sin(side_rad); }
};

void measure_panel_at_axis(const UprightScan& scan, Coverage& coverage) {
    const auto count = static_cast<double>(scan.views.size());
    for (const UprightPanel& view : scan.views) {
        const ViewWeights& panel = view.weights;
        const double shrink = view.radius_mm * panel.central_depth / panel.distance_mm;
        const double source_height = view.source_mm.dot(scan.orbit.axis());
        const double low = source_height + shrink * (panel.height_mm(0) - panel.row_step_mm / 2);
        const double high = low + shrink * scan.panel.rows * panel.row_step_mm;
        coverage.half_height_mm += std::max(std::abs(low), std::abs(high)) / count;
        coverage.column_pitch_mm += shrink * std::abs(panel.column_step_mm) / count;
        coverage.row_pitch_mm += shrink * panel.row_step_mm / count;
    }
    if (scan.orbit.travel_mm >
        std::max(0.5 * scan.panel.rows * coverage.row_pitch_mm, 0.005 * scan.views[0].radius_mm)) {
        throw GeometryError(
            fmt::format("the source moves {:.0f} mm along the rotation axis; FDK needs a circular orbit, not a helix",
                        scan.orbit.travel_mm));
    }
}

void check_arc(double arc_rad, const Fan& fan, std::vector<std::string>& warnings) {
    const double needed_deg = 180 + 2 * degrees(fan.short_side_rad());
    if (degrees(arc_rad) < 179.5) {
        throw GeometryError(
            fmt::format("the views cover only {:.1f} degrees, which is too little to reconstruct: this panel needs "
                        "{:.1f} (180 plus its fan angle)",
                        degrees(arc_rad), needed_deg));
    }
    if (degrees(arc_rad) < needed_deg - 0.5) {
        warnings.push_back(
            fmt::format("the views cover {:.1f} degrees, less than the {:.1f} that this panel needs: expect shading "
                        "away from the centre",
                        degrees(arc_rad), needed_deg));
    }
}

}  // namespace

Coverage::Coverage(const UprightScan& scan) {
    const Stops stops(scan.views);
    const Fan fan(scan);
    if (stops.list.size() < 3) {
        throw GeometryError("the views are from fewer than three angles, which is too little to reconstruct");
    }
    if (fan.short_side_rad() <= 0) {
        throw GeometryError(
            "the rotation axis falls outside the panel, so the middle of the volume is never seen; check the offsets "
            "and the images' origin");
    }
    const bool is_short = stops.is_open() && (!fan.is_offset() || stops.closing_gap_rad() > unbridgeable_gap_rad);
    const double end_step = is_short ? stops.mean_step_rad() : stops.closing_gap_rad();
    const double gap = is_short ? stops.largest_step_rad() : stops.closing_gap_rad();
    if (stops.stands_out(gap, unbridgeable_gap_rad)) {
        throw GeometryError(fmt::format(
            "the views leave gaps of {:.0f} and {:.0f} degrees, which is too little coverage to reconstruct",
            degrees(stops.closing_gap_rad()), degrees(gap)));
    }
    if (stops.stands_out(gap, notable_gap_rad)) {
        warnings.push_back(fmt::format("the views leave a gap of {:.1f} degrees: expect streaks", degrees(gap)));
    }
    shares = stops.shares(scan.views.size(), end_step);
    radius_mm = fan.radius_mm(fan.short_side_rad());

    redundancy.arc_rad = static_cast<float>(stops.span_rad() + end_step);
    if (is_short) {
        redundancy.kind = Redundancy::Kind::short_scan;
        check_arc(redundancy.arc_rad, fan, warnings);
        if (fan.long_side_rad() > 1.25 * fan.short_side_rad()) {
            warnings.push_back(fmt::format(
                "an offset panel needs a full circle: this arc is complete only within {:.0f} mm of the axis",
                radius_mm));
        }
    } else if (fan.is_offset()) {
        redundancy.kind = Redundancy::Kind::offset_panel;
        redundancy.short_side_rad = static_cast<float>(fan.short_side_rad());
        // A slight offset keeps equal weights, and so the least noise, over most of the panel.
        redundancy.feather_rad =
            static_cast<float>(std::min(2 * fan.short_side_rad(), 2 * (fan.long_side_rad() - fan.short_side_rad())));
        redundancy.long_side = fan.anticlockwise_rad > fan.clockwise_rad ? 1 : -1;
        radius_mm = fan.radius_mm(fan.long_side_rad());
    }
    measure_panel_at_axis(scan, *this);
}

std::string Coverage::description() const {
    switch (redundancy.kind) {
        case Redundancy::Kind::full:
            return "full circle";
        case Redundancy::Kind::short_scan:
            return fmt::format("short scan of {:.1f} degrees (Parker weights)", degrees(redundancy.arc_rad));
        case Redundancy::Kind::offset_panel:
            return "full circle with an offset panel (half-fan weights)";
    }
    return {};
}

}  // namespace conetrack
