#include "recon/phase_bins.h"

#include <fmt/ranges.h>
#include <oneapi/tbb/parallel_for.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/error.h"

namespace conetrack {
namespace {

/// A bin's views along the arc.
struct Stretch {
    std::vector<int> order;        ///< Indices into the bin's views.
    std::vector<double> gaps_rad;  ///< Before each, and after the last. At a short scan's ends they are mirrored.

    Stretch(const std::vector<int>& views, const Coverage& coverage) : order(views.size()) {
        const auto angle = [&](int index) { return coverage.shares[views[index]].orbit_rad; };
        std::iota(order.begin(), order.end(), 0);
        std::ranges::stable_sort(order, {}, angle);
        const double before = angle(order.front());
        const double after = coverage.redundancy.arc_rad - angle(order.back());
        const bool is_open = coverage.redundancy.kind == Redundancy::Kind::short_scan;
        gaps_rad.push_back(before + (is_open ? before : after));
        for (std::size_t k = 1; k < order.size(); ++k) {
            gaps_rad.push_back(angle(order[k]) - angle(order[k - 1]));
        }
        gaps_rad.push_back(after + (is_open ? after : before));
    }
};

template <class Add>
Volume folded(std::span<const Volume> phases, const Add& add) {
    Volume result(phases.front().grid());
    const auto count = static_cast<Eigen::Index>(result.grid().slice_voxels());
    tbb::parallel_for(0, result.grid().size[2], [&](int z) {
        Eigen::Map<Eigen::ArrayXf> slice(result.slice(z).data(), count);
        for (int bin = 0; bin < std::ssize(phases); ++bin) {
            add(slice, bin, Eigen::Map<const Eigen::ArrayXf>(phases[bin].values().data() + z * count, count));
        }
    });
    return result;
}

}  // namespace

PhaseBins PhaseBins::by_phase(std::span<const double> phases, int count) {
    PhaseBins bins{.views = std::vector<std::vector<int>>(count)};
    for (int view = 0; view < std::ssize(phases); ++view) {
        if (std::isfinite(phases[view])) {
            bins.views[std::lround((phases[view] - std::floor(phases[view])) * count) % count].push_back(view);
        }
    }
    return bins;
}

PhaseBins PhaseBins::by_height(std::span<const double> heights, int count) {
    std::vector<double> sorted;
    std::ranges::copy_if(heights, std::back_inserter(sorted), [](double height) { return std::isfinite(height); });
    std::ranges::sort(sorted);
    PhaseBins bins{.views = std::vector<std::vector<int>>(count), .is_cyclic = false};
    for (int view = 0; view < std::ssize(heights); ++view) {
        if (std::isfinite(heights[view])) {
            // Equal heights stay together. Parted, they would be sorted by time, and so by angle.
            const auto rank = std::ranges::lower_bound(sorted, heights[view]) - sorted.begin();
            bins.views[rank * count / std::ssize(sorted)].push_back(view);
        }
    }
    return bins;
}

float PhaseBins::share(int bin) const {
    const auto sorted = std::transform_reduce(views.begin(), views.end(), std::size_t{0}, std::plus(),
                                              [](const std::vector<int>& of_bin) { return of_bin.size(); });
    return static_cast<float>(views[bin].size()) / static_cast<float>(sorted);
}

void PhaseBins::check_filled() const {
    std::vector<int> empty;
    for (int bin = 0; bin < count(); ++bin) {
        if (views[bin].empty()) {
            empty.push_back(bin);
        }
    }
    if (!empty.empty()) {
        throw GeometryError(fmt::format("{} of the {} bins would be empty ({}); ask for fewer --phases", empty.size(),
                                        count(), fmt::join(empty, ", ")));
    }
}

// If each view stood for what is nearest to it, the first and last of a breath would carry nearly all the weight.
std::vector<double> PhaseBins::widths_rad(int bin, const Coverage& coverage) const {
    const Stretch stretch(views[bin], coverage);
    const double close_rad = 2.5 * coverage.redundancy.arc_rad / static_cast<double>(coverage.shares.size());
    const std::size_t size = stretch.order.size();
    std::vector<double> widths(size);
    for (std::size_t first = 0, end = 1; first < size; first = end++) {
        double width = stretch.gaps_rad[first] / 2;
        for (; end < size && stretch.gaps_rad[end] < close_rad; ++end) {
            width += stretch.gaps_rad[end];
        }
        for (std::size_t k = first; k < end; ++k) {
            widths[stretch.order[k]] = (width + stretch.gaps_rad[end] / 2) / static_cast<double>(end - first);
        }
    }
    return widths;
}

double PhaseBins::widest_gap_rad(int bin, const Coverage& coverage) const {
    return std::ranges::max(Stretch(views[bin], coverage).gaps_rad);
}

Volume mean_over_time(std::span<const Volume> phases, const PhaseBins& bins) {
    return folded(phases, [&](auto& sum, int bin, const auto& values) { sum += bins.share(bin) * values; });
}

Volume maximum_over(std::span<const Volume> phases) {
    return folded(phases, [](auto& most, int bin, const auto& values) {
        if (bin == 0) {
            most = values;
        }
        most = most.max(values);
    });
}

}  // namespace conetrack
