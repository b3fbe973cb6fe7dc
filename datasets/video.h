#pragma once

#include <filesystem>
#include <memory>
#include <vector>

#include "core/projection_source.h"

namespace conetrack {

struct Video {
    std::unique_ptr<ProjectionSource> frames;  ///< Their brightness, in 16 bits.
    std::vector<double> times_s;               ///< As stamped, which need not rise.
};

/// By its name.
bool is_video(const std::filesystem::path& file);

/// Decodes an MP4, MOV or AVI file into memory. Throws FileError.
Video read_video(const std::filesystem::path& file);

}  // namespace conetrack
