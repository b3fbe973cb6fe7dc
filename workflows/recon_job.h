#pragma once

#include <span>

#include "recon/iterative/iterative.h"
#include "workflows/preparation.h"
#include "workflows/recon_outputs.h"

namespace conetrack {

/// Writes the volume, and beside it VOLUME.json, from which it can be made again. On any failure, or if cancelled,
/// it writes nothing.
void run_recon(const ReconSettings& settings, const JobListener& listener);

// Its steps, for a front end that shows the volume before it is written.

/// All but the calibration, which is large.
FdkOptions fdk_options(const PreparedScan& prepared);

struct ReconRecord {
    FbpReport report;
    std::vector<double> residuals;  ///< After each pass of an iterative method.
    Json json;
};

/// In LPS. Where the settings leave it open, that of phases is coarser.
Grid recon_grid(const ReconSettings& settings, const Scan& scan);

/// One for each phase, or just one. Throws LimitError if they do not fit.
std::vector<Volume> empty_volumes(const PreparedScan& prepared);

using VolumeFiller = std::function<ReconRecord(std::span<Volume>)>;

/// Called after each pass of an iterative method in 3D. `finish` does what `reconstruct` would with that many passes.
using PassObserver = std::function<void(const VolumeFiller& finish)>;

/// Fills the volumes with 1/mm.
ReconRecord reconstruct(const PreparedScan& prepared, Device& device, std::span<Volume> volumes,
                        const JobListener& listener, const PassObserver& observer = {});

}  // namespace conetrack
