#pragma once

#include <span>

#include "recon/iterative/iterative.h"
#include "workflows/preparation.h"
#include "workflows/recon_outputs.h"

// The steps of a reconstruction, which `run_recon` and the front ends that show a volume share.

namespace conetrack {

/// Throws SettingError for values out of range, and warns of settings that have no effect.
void check_recon_settings(const ReconSettings& settings, const JobListener& listener);

/// None for FDK.
std::optional<IterativeOptions> iterative_options(const ReconSettings& settings, const FdkOptions& fdk);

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

/// What a reconstruction keeps on the host, besides its volumes.
std::size_t held_bytes(const PreparedScan& prepared);

/// The same as `empty_volumes`, but within the device's budget, which also has to hold any denoising.
std::vector<Volume> empty_volumes(const PreparedScan& prepared, Device& device);

using VolumeFiller = std::function<ReconRecord(std::span<Volume>)>;

/// Called after each pass of an iterative method in 3D. `finish` does what `reconstruct` would with that many passes.
using PassObserver = std::function<void(const VolumeFiller& finish)>;

/// Fills the volumes with 1/mm.
ReconRecord reconstruct(const PreparedScan& prepared, Device& device, std::span<Volume> volumes,
                        const JobListener& listener, const PassObserver& observer = {});

/// Whether the settings ask for FDK alone, which never needs the whole volume.
bool works_in_slabs(const ReconSettings& settings);

/// For those settings: gives the sink one share of the slices, in 1/mm.
ReconRecord reconstruct_share(const PreparedScan& prepared, Device& device, VolumeSink& sink, Share share,
                              const JobListener& listener);

}  // namespace conetrack
