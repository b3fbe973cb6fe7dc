#pragma once

#include <optional>

#include "core/hounsfield.h"
#include "recon/coarse_scan.h"

// Both need an object that is mostly of one material, in the source's plane. They give none without.

namespace conetrack {

struct CuppingUnknowns {
    bool hardening = false;
    bool scatter = false;  ///< With glare.
    bool scatter_width = false;
};

/// The corrections under which the object and the air round it are most even between their edges. Those that are not
/// unknown stay as they are in `start`, and the others are 0 unless they make a clear difference.
std::optional<Corrections> fit_cupping(const CoarseScan& scan, const ScanGeometry& geometry, const Corrections& start,
                                       CuppingUnknowns unknowns, const Progress& progress = {});

/// Takes that material as water, and as air what is even and near 0.
std::optional<HounsfieldScale> find_water(const CoarseScan& scan, const ScanGeometry& geometry,
                                          const Corrections& corrections);

}  // namespace conetrack
