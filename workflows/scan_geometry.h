#pragma once

#include <filesystem>

#include "datasets/image_stack.h"
#include "recon/alignment.h"
#include "workflows/job.h"

namespace conetrack {

/// The geometry before the settings correct or turn it, and where it is from.
struct GeometrySource {
    StatedGeometry stated;
    std::filesystem::path file{};  ///< Empty if the settings or the images' own headers gave it.
    std::string form{};            ///< Such as "RTK XML". Empty for the settings.
    bool axis_is_known = true;
    bool follows_patient = false;  ///< Not the room.
};

/// Whether the settings say enough to set a scanner's own geometry aside.
bool gives_own_geometry(const ScanSettings& settings);

/// Whether the scanner, a file or the settings give a geometry.
bool has_geometry(const ScanSettings& settings, const ImageStack& stack);

/// The names of the settings without which there is none.
std::vector<std::string_view> missing_geometry(const ScanSettings& settings, const ImageStack& stack);

/// Throws an Error that names the file if the geometry is missing or is not for these images.
GeometrySource state_geometry(const ScanSettings& settings, const ImageStack& stack, const JobListener& listener);

/// The images' own coordinates, as RTK takes them. Without any, or with another pitch, the panel is centred.
/// Throws SettingError if the pitch is not known.
PanelLayout stored_layout(const ScanSettings& settings, const ImageStack& stack);

bool has_pitch(const ScanSettings& settings, const ImageStack& stack);

}  // namespace conetrack
