#pragma once

#include <filesystem>

#include "datasets/image_stack.h"
#include "recon/coverage.h"
#include "workflows/job.h"

namespace conetrack {

/// Projections, paired with the geometry from a file or from the settings.
struct Scan {
    ImageStack stack;
    std::filesystem::path geometry_file;  ///< Empty if the settings gave the geometry.
    std::vector<GantryPose> poses;        ///< From that file.
    ScanGeometry geometry;
    bool axis_is_horizontal = false;  ///< In the stored images.
    Orbit orbit;
    Coverage coverage;
};

/// Such as "360 views of 512 x 384 pixels: full scan".
std::string describe(const Scan& scan);

/// Tells the listener of files that were left out.
ImageStack open_projections(const ScanSettings& settings, const JobListener& listener);

/// Pairs an RTK geometry with the images. Throws FileError if their numbers differ.
ScanGeometry geometry_from_file(const std::filesystem::path& file, const ScanSettings& settings,
                                const ImageStack& stack, const JobListener& listener);

/// The one that the settings name or, unless they describe an orbit, one beside the images. It may be empty.
std::filesystem::path geometry_file_for(const ScanSettings& settings, const ImageStack& stack);

/// Whether the settings give a geometry, or a file with one lies beside the images.
bool has_geometry(const ScanSettings& settings, const ImageStack& stack);

/// Throws an Error that names the file if the geometry is missing, is not for these images, or covers too little.
Scan with_geometry(ImageStack stack, const ScanSettings& settings, const JobListener& listener);

/// For settings that differ only in the axis's offset and tilt. It reads no file.
Scan realigned(const Scan& scan, const ScanSettings& settings, const JobListener& listener);

}  // namespace conetrack
