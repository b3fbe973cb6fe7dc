#pragma once

#include <filesystem>
#include <span>
#include <vector>

#include "core/pending_file.h"
#include "core/volume.h"

namespace conetrack {

/// Throws SettingError unless the name ends as a MetaImage, NRRD, NIfTI or TIFF file does. TIFF takes only one volume.
void check_volume_name(const std::filesystem::path& file, int volumes = 1);

/// Writes float32 in the format of the destination's ending. The caller commits the file.
void write_volume(const Volume& volume, const PendingFile& file);

/// Several, on one grid, lie along a fourth axis.
void write_volumes(std::span<const Volume> volumes, const PendingFile& file);

Volume read_volume(const std::filesystem::path& file);

/// One, or those of a 4D file.
std::vector<Volume> read_volumes(const std::filesystem::path& file);

/// Only from its header.
bool is_4d_file(const std::filesystem::path& file);

}  // namespace conetrack
