#pragma once

#include <list>
#include <optional>

#include "datasets/dicom_series.h"
#include "datasets/volume_writer.h"
#include "recon/phase_bins.h"
#include "workflows/scan.h"
#include "workflows/settings_file.h"

namespace conetrack {

/// Every file that a reconstruction reads.
std::vector<std::filesystem::path> inputs_of(const ReconSettings& settings, const Scan& scan);

bool wants_hounsfield(const ReconSettings& settings);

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

    // For a volume that is never whole in memory.

    /// Whether slices can go straight into the output. Otherwise they wait in a file beside it.
    [[nodiscard]] bool takes_slices() const;

    /// Room on disk for the voxels, in LPS and in the unit of `wants_hounsfield`.
    VoxelPlace reserve(const Grid& grid);

    /// Once they are all there. Otherwise as `write`.
    Grid write_reserved(const Grid& grid, const Json& record, const Progress& progress);

private:
    Grid write_main(const std::vector<const VolumeSource*>& volumes, const Json& record, const Progress& progress);
    void write_record(const PendingFile& file, const Json& record);

    /// Null if it was not asked for.
    [[nodiscard]] const PendingFile* pending(const std::filesystem::path& output) const;

    ReconSettings settings_;
    bool is_dicom_;
    SeriesOrigin origin_;
    std::list<PendingFile> files_;  ///< The volume comes first.
    std::optional<PlainVolumeFile> plain_;
    std::optional<PendingFile> scratch_;
    VoxelPlace reserved_;
};

}  // namespace conetrack
