#pragma once

#include "workflows/job.h"

namespace conetrack {

/// Writes the volume, and beside it VOLUME.json, from which it can be made again. On any failure, or if cancelled,
/// it writes nothing.
void run_recon(const ReconSettings& settings, const JobListener& listener);

/// The same, but under mpirun the ranks that name one output share the work. A process can call it only once, and must
/// end with a failure if it throws.
void run_recon_on_ranks(const ReconSettings& settings, const JobListener& listener);

}  // namespace conetrack
