#pragma once

#include "recon/fdk.h"
#include "recon/iterative/domain.h"

namespace conetrack {

/// A smooth FDK on the domain's grid, which is 0 outside the field of view. Uses the current oneTBB arena.
Volume first_estimate(Device& device, const ScanGeometry& geometry, const ProjectionSource& source,
                      const Domain& domain, FdkOptions options, const Progress& progress);

}  // namespace conetrack
