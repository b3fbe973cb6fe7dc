#pragma once

#include <list>

#include "datasets/dicom_series.h"
#include "recon/phase_bins.h"
#include "workflows/scan.h"
#include "workflows/settings_file.h"

namespace conetrack {

/// Every file that a reconstruction reads.
std::vector<std::filesystem::path> inputs_of(const ReconSettings& settings, const Scan& scan);

class ReconOutputs {
public:
    /// Throws SettingError for names that do not suit the settings.
    static void check_names(const ReconSettings& settings);

    /// Throws at once if an output cannot be written, or would replace an input.
    ReconOutputs(ReconSettings settings, const Scan& scan);

    /// Takes what `reconstruct` made to the settings' unit and frame, and writes it. Returns its grid in that frame.
    /// Uses the current oneTBB arena.
    Grid write(std::vector<Volume> volumes, const PhaseBins& bins, const HounsfieldScale& scale, const Json& record,
               const Progress& progress);

private:
    /// Null if it was not asked for.
    [[nodiscard]] const PendingFile* pending(const std::filesystem::path& output) const;

    ReconSettings settings_;
    bool is_dicom_;
    SeriesOrigin origin_;
    std::list<PendingFile> files_;  ///< The volume comes first.
};

}  // namespace conetrack
