#include "recon/iterative/domain.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/numbers.h"

namespace conetrack {
namespace {

/// Round a region, to take up what the coarser voxels outside it cannot explain. Half-pixels count, if larger.
constexpr double region_margin_voxels = 12;

/// As far as the panel's corners reach, with its tilts.
SlopeRange panel_slopes(const UprightPanel& view, PanelSize panel) {
    const ViewWeights& weights = view.weights;
    const double tilt_rows = std::abs(double{weights.real_from_upright.y.a}) * panel.columns / 2;
    const double margin_mm = (0.5 + tilt_rows) * weights.row_step_mm;
    const double low_mm = weights.height_mm(0) - margin_mm;
    const double high_mm = weights.height_mm(panel.rows - 1) + margin_mm;
    const double first = weights.along_central_mm(0);
    const double last = weights.along_central_mm(panel.columns - 1);
    return {.lowest = std::min(low_mm / first, low_mm / last), .highest = std::max(high_mm / first, high_mm / last)};
}

/// The least and the greatest of the four products.
SlopeRange products(double low, double high, double first, double second) {
    const auto [least, greatest] = std::minmax({low * first, low * second, high * first, high * second});
    return {.lowest = least, .highest = greatest};
}

/// The indices of one axis that are within `radius_mm` of the axis, at `apart_mm` along the other.
IndexSpan chord(double centre_mm, double apart_mm, double radius_mm, double spacing_mm, int count) {
    const auto is_inside = [&](int index) {
        // The sum is the same whichever axis comes first, so both sets of spans hold the same voxels.
        const auto square = [](double value) { return static_cast<double>(static_cast<float>(value * value)); };
        return square(index * spacing_mm - centre_mm) + square(apart_mm) < radius_mm * radius_mm;
    };
    IndexSpan span{.first = 0, .end = count};
    while (span.first < span.end && !is_inside(span.first)) {
        ++span.first;
    }
    while (span.first < span.end && !is_inside(span.end - 1)) {
        --span.end;
    }
    return span;
}

}  // namespace

Domain Domain::around(const Grid& wanted, const UprightScan& scan, double field_radius_mm, double radius_mm,
                      bool whole_width) {
    const auto local_mm = [&](const Vector3& point_mm) -> Vector3 {
        return wanted.direction.transpose() * (point_mm - wanted.origin_mm);
    };
    const Vector3 spacing = wanted.spacing_mm;
    const Vector2 axis_mm = local_mm(scan.orbit.centre_mm).head<2>();
    const Vector2 far_corner_mm = axis_mm.cwiseAbs().cwiseMax(
        (Vector2(wanted.size[0], wanted.size[1]).cwiseProduct(spacing.head<2>()) - axis_mm).cwiseAbs());
    const UprightPanel& sample = scan.views.front();
    const double pixel_mm = std::abs(sample.weights.column_step_mm) * sample.radius_mm / sample.weights.distance_mm;
    const double margin_mm = region_margin_voxels * std::max(spacing.head<2>().maxCoeff(), pixel_mm / 2);
    if (!whole_width) {
        radius_mm = std::min(radius_mm, field_radius_mm + margin_mm);
    }
    const double wanted_radius_mm = std::min(far_corner_mm.norm(), field_radius_mm);

    Domain domain{.grid = wanted, .axis_mm = {}, .radius_mm = radius_mm, .slopes = {}};
    Vector3 first = Vector3::Constant(std::numeric_limits<double>::max());
    Vector3 last = -first;
    for (const UprightPanel& view : scan.views) {
        const double source_mm = local_mm(view.source_mm).z();
        const SlopeRange seen = panel_slopes(view, scan.panel);
        const SlopeRange needed =
            products(-1.5 * spacing.z() - source_mm, (wanted.size[2] + 0.5) * spacing.z() - source_mm,
                     1 / (view.radius_mm - wanted_radius_mm), 1 / (view.radius_mm + wanted_radius_mm));
        const SlopeRange& used = domain.slopes.emplace_back(std::clamp(needed.lowest, seen.lowest, seen.highest),
                                                            std::clamp(needed.highest, seen.lowest, seen.highest));
        const SlopeRange rise_mm =
            products(used.lowest, used.highest, view.radius_mm - radius_mm, view.radius_mm + radius_mm);
        first.z() = std::min(first.z(), std::floor((source_mm + rise_mm.lowest) / spacing.z()) - 1);
        last.z() = std::max(last.z(), std::ceil((source_mm + rise_mm.highest) / spacing.z()) + 1);
    }
    for (const int axis : {0, 1}) {
        first[axis] = std::floor((axis_mm[axis] - radius_mm) / spacing[axis]);
        last[axis] = std::ceil((axis_mm[axis] + radius_mm) / spacing[axis]);
        if (!whole_width) {
            const double margin = std::round(margin_mm / spacing[axis]);
            first[axis] = std::max(first[axis], -margin);
            last[axis] = std::min(last[axis], wanted.size.at(axis) - 1 + margin);
        }
    }
    std::array<int, 3>& size = domain.grid.size;
    for (int axis = 0; axis < 3; ++axis) {
        size.at(axis) = static_cast<int>(std::clamp(last[axis] - first[axis] + 1, 1.0, 1e6));
    }
    // Strides that are multiples of a large power of two would make a processor's cache keep few lines of a plane.
    size[0] += 1 - size[0] % 2;
    const int depth = round_up(std::max(size[2], 2 * sheet_granule), sheet_granule);
    const int added = depth + (depth % (8 * sheet_granule) == 0 ? sheet_granule : 0) - size[2];
    first.z() -= std::floor(added / 2.0);
    size[2] += added;
    domain.grid.origin_mm = wanted.position_mm(first);
    domain.axis_mm = axis_mm - first.cwiseProduct(spacing).head<2>();
    return domain;
}

std::vector<IndexSpan> Domain::spans() const {
    std::vector<IndexSpan> spans;
    for (const int axis : {0, 1}) {
        for (int plane = 0; plane < grid.size.at(axis); ++plane) {
            spans.push_back(chord(axis_mm[1 - axis], plane * grid.spacing_mm[axis] - axis_mm[axis], radius_mm,
                                  grid.spacing_mm[1 - axis], grid.size.at(1 - axis)));
        }
    }
    return spans;
}

DomainWindow::DomainWindow(const Domain& domain, const Grid& wanted, double mask_mm, float lowest, VolumeSink& sink)
    : from_size_(domain.grid.size), size_(wanted.size), lowest_(lowest), sink_(&sink) {
    const Vector3 offset = domain.grid.index_of(wanted.origin_mm);
    std::ranges::transform(offset, offset_.begin(), [](double index) { return static_cast<int>(std::lround(index)); });
    const Vector3& spacing = wanted.spacing_mm;
    for (int y = offset_[1]; y < offset_[1] + size_[1]; ++y) {
        const IndexSpan span = chord(domain.axis_mm.x(), y * spacing.y() - domain.axis_mm.y(), mask_mm, spacing.x(),
                                     within(y, from_size_[1]) ? from_size_[0] : 0);
        rows_.push_back(
            {.first = std::max(span.first - offset_[0], 0), .end = std::min(span.end - offset_[0], size_[0])});
    }
    const std::vector<float> zeros(wanted.slice_voxels());
    for (int z = 0; z < size_[2]; ++z) {
        if (!within(z + offset_[2], from_size_[2])) {
            sink.write_slice(z, zeros);
        }
    }
}

void DomainWindow::write_slice(int z, std::span<const float> values) {
    if (!within(z - offset_[2], size_[2])) {
        return;
    }
    std::vector<float> slice(static_cast<std::size_t>(size_[0]) * size_[1]);
    for (std::ptrdiff_t y = 0; y < size_[1]; ++y) {
        const std::ptrdiff_t first_of_row = (y + offset_[1]) * from_size_[0] + offset_[0];
        for (int x = rows_[y].first; x < rows_[y].end; ++x) {
            slice[y * size_[0] + x] = std::max(values[first_of_row + x], lowest_);
        }
    }
    sink_->write_slice(z - offset_[2], slice);
}

}  // namespace conetrack
