#pragma once

#include <cstdint>
#include <filesystem>
#include <variant>

#include "workflows/denoise_job.h"
#include "workflows/track_settings.h"

namespace conetrack {

/// What a user can have open. A volume comes with the settings by which it can be denoised.
using Work = std::variant<ReconSettings, TrackSettings, DenoiseSettings>;

/// In the order of Work's alternatives.
enum class WorkKind : std::uint8_t { scan, sequence, volume };

/// From a settings file, or from what a file or a folder holds. Throws FileError.
Work identify(const std::filesystem::path& path);

/// A sequence takes the geometry, CT and target that lie beside it.
Work work_on(const std::filesystem::path& path, WorkKind kind);

}  // namespace conetrack
