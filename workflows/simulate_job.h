#pragma once

#include "workflows/job.h"

namespace conetrack {

/// Writes projections.mha, geometry.xml, simulation.json and, if asked, truth.mha into the output folder.
/// It replaces an earlier simulation there, but no other scan.
void run_simulate(const SimulateSettings& settings, const JobListener& listener);

/// The orbit and panel that the settings describe.
ScanGeometry simulated_geometry(const SimulateSettings& settings);

}  // namespace conetrack
