#pragma once

#include <span>
#include <vector>

#include "core/volume.h"
#include "recon/coverage.h"

namespace conetrack {

/// A scan's views, sorted by the state of breathing. Those whose value is NaN are in no bin.
struct PhaseBins {
    std::vector<std::vector<int>> views;  ///< Of each bin, rising.
    bool is_cyclic = true;                ///< The first bin follows the last.

    /// Bin j has the views whose phase is nearest to j / count, as in RTK.
    static PhaseBins by_phase(std::span<const double> phases, int count);

    /// From the lowest to the highest, with equal numbers of views.
    static PhaseBins by_height(std::span<const double> heights, int count);

    [[nodiscard]] int count() const { return static_cast<int>(views.size()); }

    /// The bin's share of all sorted views, and so of the time.
    [[nodiscard]] float share(int bin) const;

    /// Throws GeometryError, which names them, if any are empty.
    void check_filled() const;

    /// The part of the arc that each of the bin's views stands for. Those of one breath share theirs equally.
    [[nodiscard]] std::vector<double> widths_rad(int bin, const Coverage& coverage) const;

    /// The widest part of the arc without a view of the bin.
    [[nodiscard]] double widest_gap_rad(int bin, const Coverage& coverage) const;
};

// These use the current oneTBB arena.
Volume mean_over_time(std::span<const Volume> phases, const PhaseBins& bins);
Volume maximum_over(std::span<const Volume> phases);

}  // namespace conetrack
