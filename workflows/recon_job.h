#pragma once

#include "workflows/job.h"

namespace conetrack {

/// Writes the volume, and beside it VOLUME.json, from which it can be made again. On any failure, or if cancelled,
/// it writes nothing.
void run_recon(const ReconSettings& settings, const JobListener& listener);

}  // namespace conetrack
