#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/projection_source.h"
#include "datasets/image_series.h"

namespace conetrack {

struct ScannerRecord;

/// Images of one size, from one file or from a folder.
struct ImageStack {
    std::shared_ptr<const ProjectionSource> source;
    ImageSeries series;  ///< For a single file, just that file.
    bool has_integer_pixels = false;
    std::string stored_type;
    std::optional<Grid> grid;                           ///< Only from formats with physical coordinates.
    std::shared_ptr<const ScannerRecord> scanner;       ///< Only from `open_scanner_files`.
    std::vector<std::filesystem::path> geometry_files;  ///< Only from `open_projections`: those beside the images.
};

/// A folder gives its series of images or, with none, its one stack. Throws FileError.
ImageStack open_image_stack(const std::filesystem::path& path);

/// One file with all the images, or one file for each.
ImageStack stack_of(ImageSeries series);

/// A file, the files of a folder, or those that a name with * or ? matches. Throws FileError if it matches none.
std::vector<std::filesystem::path> files_named_by(const std::filesystem::path& path);

/// The mean of the images of such a path, as for flats and darks. Throws FileError unless they have this size.
std::vector<float> read_mean_image(const std::filesystem::path& path, PanelSize panel);

}  // namespace conetrack
