#pragma once

#include <list>

#include "recon/calibration.h"
#include "workflows/scan.h"
#include "workflows/settings_file.h"

namespace conetrack {

/// Writes the volume, and beside it VOLUME.json, from which it can be made again. On any failure, or if cancelled,
/// it writes nothing.
void run_recon(const ReconSettings& settings, const JobListener& listener);

// Its steps, for a front end that shows the volume before it is written.

/// Uses the current oneTBB arena.
Calibration calibrate(const ReconSettings& settings, const Scan& scan, const JobListener& listener);

struct ReconRecord {
    FbpReport report;
    Json json;
};

/// Fills `volume`, whose grid is in LPS, with 1/mm.
ReconRecord reconstruct(const ReconSettings& settings, const Scan& scan, Device& device, Volume& volume,
                        const JobListener& listener);

class ReconOutputs {
public:
    /// Throws at once if an output cannot be written, or would replace an input.
    ReconOutputs(ReconSettings settings, const Scan& scan);

    /// Takes what `reconstruct` made to the settings' unit and frame. Uses the current oneTBB arena.
    [[nodiscard]] Volume converted(Volume volume) const;

    void write(const Volume& converted, const ReconRecord& record, const Progress& progress);

private:
    ReconSettings settings_;
    std::list<PendingFile> files_;  ///< The volume, then any preview.
};

}  // namespace conetrack
