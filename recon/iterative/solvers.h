#pragma once

#include <functional>
#include <span>
#include <vector>

#include "kernels/workspace/workspace.h"

// Solvers of weighted least squares. They know a scan only as a ProjectorPair, and a device only as a Workspace.

namespace conetrack {

struct Problem {
    Workspace* space;
    ProjectorPair* pair;
    Field volume;  ///< The start, and then the estimate. It is 0 wherever the pair does not look.
    Field data;    ///< A solver may overwrite this and the weights.
    Field weights;
    std::span<const int> subset_starts;
    float lowest;  ///< No voxel may be less.

    /// Optional: 1 for voxels that too few views see to reconstruct them. They only explain what the rays met there.
    Field unseen{};

    /// For TV: `volume`, and one more for each other state of breathing. They take the subsets in turn.
    std::vector<Field> phases{};
};

struct Schedule {
    int iterations = 0;  ///< 0 lets the solver stop itself.

    /// Called within a pass over the views, with the share of the expected work that is done.
    std::function<void(double fraction)> report = [](double) {};

    /// Called after each pass, with the weighted RMS residual as a share of the data's.
    std::function<void(double residual)> passed = [](double) {};
};

struct TotalVariation {
    double strength;
    Vector3 spacing;           ///< In any unit.
    double settled;            ///< An RMS change for each subset that is too small to matter.
    double time_strength = 0;  ///< From phase to phase.
    bool is_cyclic = true;
};

/// Conjugate gradients on the normal equations. They cannot heed `lowest`.
void solve_cgls(const Problem& problem, const Schedule& schedule);

/// Andersen and Kak (1984), on subsets. With one, it is SIRT.
void solve_os_sart(const Problem& problem, const Schedule& schedule);

/// Separable surrogates on subsets, with momentum (Kim, Ramani and Fessler 2015).
void solve_tv(const Problem& problem, const TotalVariation& variation, const Schedule& schedule);

/// Fits the unseen voxels, and keeps the others. The higher a voxel's `level`, which is overwritten, the
/// sooner it is filled up to `densest`.
void fill_unseen(const Problem& problem, const Field& level, float densest, const Progress& progress);

/// One that takes the same time as those of `solve_tv`.
AnyStencil typical_tv_step();

}  // namespace conetrack
