#pragma once

#include "recon/iterative/level.h"
#include "recon/iterative/solvers.h"

// Accounts for what the rays pass through outside the wanted voxels. All use the current oneTBB arena.

namespace conetrack {

/// Takes the object to go on past the field of view with its main material, no farther than the rays demand. Spread
/// thinly instead, the same material would darken the field. `start` is the problem's, with 0 outside the
/// field, and is overwritten.
void extend_object(Problem& problem, const Domain& domain, double field_radius_mm, Volume& start,
                   const Progress& progress);

/// What lies round a region, projected onto the panels of coarser voxels (Ziegler et al. 2008).
class Surroundings {
public:
    /// `solved` is the problem of `whole`. Its data are overwritten.
    Surroundings(Level whole, const Problem& solved, const Domain& region);

    /// Gives the region's voxels that are 0, being outside the field of view, the coarser ones' values.
    void fill_in(const Domain& region, Volume& start) const;

    /// From the data of the region's problem.
    void subtract(const Level& region, const Problem& problem, const Progress& progress) const;

private:
    Level whole_;
    Volume volume_;
    Volume projections_;
};

}  // namespace conetrack
