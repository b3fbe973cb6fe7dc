#pragma once

#include <list>

#include "datasets/dicom_series.h"
#include "recon/iterative/iterative.h"
#include "workflows/preparation.h"
#include "workflows/settings_file.h"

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

/// Called after each pass of an iterative method. `finish` fills a volume as `reconstruct` would with that many passes.
using PassObserver = std::function<void(const std::function<ReconRecord(Volume&)>& finish)>;

/// Fills `volume`, whose grid is in LPS, with 1/mm.
ReconRecord reconstruct(const PreparedScan& prepared, Device& device, Volume& volume, const JobListener& listener,
                        const PassObserver& observer = {});

class ReconOutputs {
public:
    /// Throws at once if an output cannot be written, or would replace an input.
    ReconOutputs(ReconSettings settings, const Scan& scan);

    /// Takes what `reconstruct` made to the settings' unit and frame. Uses the current oneTBB arena.
    [[nodiscard]] Volume converted(Volume volume, const HounsfieldScale& scale) const;

    /// Uses the current oneTBB arena.
    void write(const Volume& converted, const ReconRecord& record, const Progress& progress);

private:
    ReconSettings settings_;
    bool is_dicom_;
    SeriesOrigin origin_;
    std::list<PendingFile> files_;  ///< The volume, then any preview.
};

}  // namespace conetrack
