#pragma once

#include <filesystem>

#include "core/pending_file.h"
#include "core/volume.h"

namespace conetrack {

/// Throws SettingError unless the name ends as a MetaImage, NRRD, NIfTI or TIFF file does.
void check_volume_name(const std::filesystem::path& file);

/// Writes float32 in the format of the destination's ending. The caller commits the file.
void write_volume(const Volume& volume, const PendingFile& file);

Volume read_volume(const std::filesystem::path& file);

}  // namespace conetrack
