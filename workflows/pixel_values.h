#pragma once

#include "recon/calibration.h"
#include "workflows/scan.h"

namespace conetrack {

/// From the settings, and where they are silent from the scanner's files or the images. Uses the current oneTBB arena.
Calibration calibrate(const PixelSettings& settings, const Scan& scan, const std::filesystem::path& scan_path,
                      const JobListener& listener);

/// Tells of an air level that had to be estimated.
void note_air(const Calibration& calibration, const JobListener& listener);

/// Of the dark and the flats, as `with_files_of` takes them.
std::vector<std::filesystem::path> calibration_paths(const PixelSettings& settings, const ImageStack& stack);

/// Every file that the scan and its calibration are read from.
std::vector<std::filesystem::path> inputs_of(const PixelSettings& settings, const Scan& scan);

}  // namespace conetrack
