#include "kernels/correlation/window_matcher.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/error.h"

namespace conetrack {
namespace {

/// With a margin of rows that go on in a line, so that outer windows are sheared like the others.
Image with_margin(const Image& nodes) {
    constexpr int margin = NodeSpan::margin;
    const Eigen::Index last = nodes.rows() - 1;
    const Eigen::Index inward = std::min<Eigen::Index>(last, 1);
    Image padded(nodes.rows() + margin + margin, nodes.cols());
    padded.middleRows(margin, nodes.rows()) = nodes;
    for (int beyond = 1; beyond <= margin; ++beyond) {
        padded.row(margin - beyond) = nodes.row(0) + beyond * (nodes.row(0) - nodes.row(inward));
        padded.row(margin + last + beyond) = nodes.row(last) + beyond * (nodes.row(last) - nodes.row(last - inward));
    }
    return padded;
}

}  // namespace

void MatchPlan::validate() const {
    if (grid.window < least_window || grid.window > largest_window || grid.step < 1 || search < 1 ||
        search > farthest_search) {
        throw SettingError(fmt::format("windows take {} to {} pixels, steps 1 or more, and a search 1 to {}",
                                       least_window, largest_window, farthest_search));
    }
    if (grid.window > std::min(grid.image_columns, grid.image_rows)) {
        throw SettingError(fmt::format("a window of {} pixels does not fit in images of {} x {}", grid.window,
                                       grid.image_columns, grid.image_rows));
    }
}

Deformation::Deformation(const WindowGrid& grid, const Image& u, const Image& v) {
    const Eigen::Index rows = grid.rows() + 2 * NodeSpan::margin;
    Image nodes(2 * rows, grid.columns());
    nodes << with_margin(u), with_margin(v);
    const Image columns = with_margin(nodes.transpose());
    lines_.resize(2 * rows, grid.image_columns);
    for (int x = 0; x < grid.image_columns; ++x) {
        const auto span = NodeSpan::at(x, static_cast<float>(grid.left(0)) + grid.middle(), grid.step, grid.columns());
        for (Eigen::Index row = 0; row < 2 * rows; ++row) {
            lines_(row, x) = span.of(&columns(0, row), columns.cols());
        }
    }
}

}  // namespace conetrack
