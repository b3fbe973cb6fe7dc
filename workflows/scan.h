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
    ScanGeometry geometry;
    Orbit orbit;
    Coverage coverage;
};

/// Tells the listener of files that were left out.
ImageStack open_projections(const ScanSettings& settings, const JobListener& listener);

/// Pairs an RTK geometry with the images. Throws FileError if their numbers differ.
ScanGeometry geometry_from_file(const std::filesystem::path& file, const ScanSettings& settings,
                                const ImageStack& stack, const JobListener& listener);

/// Whether the settings give a geometry, or a file with one lies beside the images.
bool has_geometry(const ScanSettings& settings, const ImageStack& stack);

/// Throws an Error that names the file if the geometry is missing, is not for these images, or covers too little.
Scan with_geometry(ImageStack stack, const ScanSettings& settings, const JobListener& listener);

}  // namespace conetrack
