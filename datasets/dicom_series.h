#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "core/pending_file.h"
#include "core/volume.h"
#include "datasets/dicom_header.h"

namespace conetrack {

struct SeriesOrigin {
    std::optional<DicomHeader> input;  ///< Gives the patient, the study and the frame of reference.
    std::string patient_position;      ///< May be empty.
};

/// Whether an output of this name is a DICOM series: it ends in a slash, in .dcm or in nothing.
bool names_dicom_series(const std::filesystem::path& output);

/// Throws FileError unless there is nothing at this path, an empty folder, or only a series that ConeTrack wrote.
void check_series_can_replace(const std::filesystem::path& folder);

/// Writes one CT image for each slice of a volume in HU and LPS, on the threads of the current oneTBB arena.
/// The caller commits the folder.
void write_dicom_series(const VolumeSource& volume, const SeriesOrigin& origin, const PendingFile& folder);

}  // namespace conetrack
