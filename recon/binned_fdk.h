#pragma once

#include <span>

#include "recon/fdk.h"
#include "recon/phase_bins.h"

namespace conetrack {

struct BinnedFdkOptions {
    bool mckinnon_bates = true;
    bool binned = true;  ///< Pixels finer than the voxels are averaged to about their size.
    FdkOptions fdk{};
};

/// Fills a volume for each bin, all on one grid, with 1/mm. The scan is read once, and kept in host memory.
///
/// By McKinnon and Bates (1981), a bin's few views reconstruct only what they show beyond a still estimate of the
/// whole scan. What does not move then leaves no streaks.
FbpReport binned_fdk(Device& device, const ScanGeometry& geometry, const ProjectionSource& source,
                     const PhaseBins& bins, std::span<Volume> phases, const BinnedFdkOptions& options = {},
                     const Progress& progress = {});

}  // namespace conetrack
