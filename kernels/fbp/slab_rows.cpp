#include "kernels/fbp/slab_rows.h"

#include <algorithm>
#include <cmath>
#include <span>

#include "core/numbers.h"

namespace conetrack {
namespace {

struct Extent {
    float low = HUGE_VALF;
    float high = -HUGE_VALF;

    void extend(float row) {
        low = std::min(low, row);
        high = std::max(high, row);
    }
};

/// The rows within `margin` of an extent, and where `folded` those of its mirror image. Coarse steps keep the kernels
/// the same for every scan of one protocol.
Bands rows_around(Extent extent, int margin, int rows, bool folded) {
    constexpr int step = 16;
    const auto on_panel = [&](float row) {
        return static_cast<int>(std::clamp(row, 0.0F, static_cast<float>(rows - 1)));
    };
    const int first = std::max(on_panel(extent.low) - margin, 0) / step * step;
    const int end = std::min(round_up(on_panel(extent.high) + margin + 1, step), rows);
    if (!folded) {
        return 10 * (end - first) > 9 * rows ? Bands{.count = rows} : Bands{.first = first, .count = end - first};
    }
    const int outer = std::min(first, rows - end);
    const int gap = std::max(rows - 2 * end, 0);
    const int count = rows - 2 * outer - gap;
    return 10 * count > 9 * rows ? Bands{.count = rows} : Bands{.first = outer, .count = count, .gap = gap};
}

/// The corners of a few rectangles that hold all visible voxels.
std::vector<Eigen::Vector2f> outline_of(std::span<const IndexSpan> visible) {
    const auto rows = static_cast<int>(visible.size());
    const int step = divide_up(rows, 16);
    std::vector<Eigen::Vector2f> corners;
    for (int y = 0; y < rows; y += step) {
        const auto spans = visible.subspan(y, std::min(step, rows - y));
        const int first = std::ranges::min(spans, {}, &IndexSpan::first).first;
        const int end = std::ranges::max(spans, {}, &IndexSpan::end).end;
        for (int corner = 0; corner < 4 && first < end; ++corner) {
            corners.emplace_back(corner % 2 == 0 ? first : end - 1, corner < 2 ? y : y + std::ssize(spans) - 1);
        }
    }
    return corners;
}

}  // namespace

SlabRows::SlabRows(const FbpPlan& plan, bool reads_whole_views)
    : plan_(&plan), reads_whole_views_(reads_whole_views || plan.correction.scatter.cell_px != 0) {
    const std::vector<Eigen::Vector2f> outline = outline_of(plan.backprojection.visible);
    for (const UprightView& view : plan.backprojection.views) {
        Extent depths;
        for (const Eigen::Vector2f& corner : outline) {
            depths.extend(std::max(view.depth(corner.x(), corner.y()), min_relative_depth));
        }
        depths_.push_back({.nearest = depths.low, .farthest = depths.high});
    }
}

Bands SlabRows::filtered_rows(Bands slices, bool folded) const {
    const int last = slices.first + (folded ? divide_up(slices.count, 2) : slices.count) - 1;
    Extent rows;
    for (std::size_t view = 0; view < depths_.size(); ++view) {
        for (const float depth : {depths_[view].nearest, depths_[view].farthest}) {
            for (const int z : {slices.first, last}) {
                rows.extend(plan_->backprojection.views[view].shadow(0, 0, static_cast<float>(z), 1 / depth).first_row);
            }
        }
    }
    return rows_around(rows, 2, plan_->filter.panel.rows, folded);
}

Bands SlabRows::read_rows(Bands filtered, bool folded) const {
    const RowFilterPlan& filter = plan_->filter;
    const auto [columns, rows] = filter.panel;
    if (reads_whole_views_) {
        return {.count = rows};
    }
    const int lower_last = filtered.first + (folded ? divide_up(filtered.count, 2) : filtered.count) - 1;
    Extent needed;
    for (const int row : {filtered.first, lower_last}) {
        needed.extend(static_cast<float>(row));
        for (const ViewWeights& view : std::span(filter.views).first(filter.resample ? filter.views.size() : 0)) {
            const auto real_row = [&map = view.real_from_upright](int x, int y) {
                const Eigen::Vector2f pixel(x, y);
                return map.y.at(pixel.x(), pixel.y()) / map.w.at(pixel.x(), pixel.y());
            };
            for (const int column : {0, columns - 1}) {
                needed.extend(real_row(column, row));
                if (folded) {
                    needed.extend(static_cast<float>(rows - 1) - real_row(column, rows - 1 - row));
                }
            }
        }
    }
    // Cubic resampling reaches two rows, and a pixel's repair must find what it would in the whole view.
    return rows_around(needed, (filter.resample ? 3 : 0) + repair_reach_px, rows, folded);
}

Slab SlabRows::slab(Bands slices, bool folded) const {
    const Bands filtered = filtered_rows(slices, folded);
    return {.slices = slices, .read = read_rows(filtered, folded), .filtered = filtered, .folded = folded};
}

RowFilterPlan filter_of(const FbpPlan& plan, const Slab& slab) {
    RowFilterPlan filter = plan.filter;
    filter.read = slab.read;
    filter.filtered = slab.filtered;
    return filter;
}

BackprojectionPlan backprojection_of(const FbpPlan& plan, const Slab& slab) {
    BackprojectionPlan part = plan.backprojection.part(2, slab.slices.first, slab.slices.count);
    part.panel.rows = slab.filtered.count;
    part.folded = slab.folded;
    for (UprightView& view : part.views) {
        view.source_row -= static_cast<float>(slab.filtered.first);
    }
    return part;
}

}  // namespace conetrack
