#pragma once

#include <filesystem>
#include <memory>

#include "datasets/image_file.h"

namespace conetrack {

/// The images of one file. Those that are compressed together are read at once, and held. Throws FileError.
std::unique_ptr<ProjectionSource> open_stack_file(const std::filesystem::path& file, const ImageFile& image);

}  // namespace conetrack
