#pragma once

#include <filesystem>
#include <vector>

#include "core/volume.h"

namespace conetrack {

Volume read_volume(const std::filesystem::path& file);

/// One, or those of a 4D file.
std::vector<Volume> read_volumes(const std::filesystem::path& file);

/// Only from its header.
bool is_4d_file(const std::filesystem::path& file);

}  // namespace conetrack
