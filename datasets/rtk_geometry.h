#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "core/geometry.h"

namespace conetrack {

/// By its root element, even if the rest is damaged.
bool is_rtk_geometry(const std::filesystem::path& file);

/// Reads RTK's geometry XML, versions 2 and 3. Throws FileError, also for parallel beams and curved panels.
std::vector<GantryPose> read_rtk_geometry(const std::filesystem::path& file);

std::string rtk_geometry_text(std::span<const GantryPose> poses);

}  // namespace conetrack
