#pragma once

#include "workflows/job.h"

namespace conetrack {

/// Writes projections.mha, geometry.xml, simulation.json and the truth that the settings ask for into the output
/// folder. It replaces an earlier simulation there, but no other scan.
void run_simulate(const SimulateSettings& settings, const JobListener& listener);

}  // namespace conetrack
