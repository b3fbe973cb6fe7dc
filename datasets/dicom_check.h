#pragma once

#include <filesystem>

namespace conetrack {

/// Whether the file is DICOM whose elements fit within it and within each other. GDCM allocates whatever length an
/// element states, so it must be given no other file.
/// Throws FileError if the file has DICOM's signature and is damaged.
bool is_sound_dicom(const std::filesystem::path& file);

}  // namespace conetrack
