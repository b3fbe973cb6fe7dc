#pragma once

#include <filesystem>
#include <optional>
#include <vector>

#include "datasets/image_stack.h"
#include "datasets/scanners/scanner_record.h"

namespace conetrack {

/// Opens a scanner's folder, a folder within it or above it, or the file that describes the scan. None if the path is
/// no such thing. With `has_own_geometry`, images in a common format are left to be read as bare ones.
/// Throws FileError.
std::optional<ImageStack> open_scanner_files(const std::filesystem::path& path, bool has_own_geometry);

/// What a scanner's description says by itself, if the file is one whose images are not there.
std::optional<ScannerRecord> describe_without_images(const std::filesystem::path& file);

/// Whether `open_scanner_files` would find a scanner's frames or description at this path.
bool is_scanner_path(const std::filesystem::path& path);

/// The files beside a stack or a series that hold an RTK geometry, cone_vec rows or matrices.
std::vector<std::filesystem::path> find_geometry_files(const ImageSeries& series);

}  // namespace conetrack
