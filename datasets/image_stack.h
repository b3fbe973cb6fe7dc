#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/projection_source.h"
#include "datasets/image_series.h"

namespace conetrack {

/// Images of one size, from one file or from a folder.
struct ImageStack {
    std::shared_ptr<const ProjectionSource> source;
    ImageSeries series;  ///< For a single file, just that file.
    bool has_integer_pixels = false;
    std::string stored_type;
    std::optional<Grid> grid;  ///< Only from formats with physical coordinates.
};

/// A folder gives its series of TIFF or PNG images or, with none, its one stack. Throws FileError.
ImageStack open_image_stack(const std::filesystem::path& path);

/// One file with all the images, or one file for each.
ImageStack stack_of(ImageSeries series);

/// The mean of a file's or a folder's images, as for flats and darks. Throws FileError unless they have this size.
std::vector<float> read_mean_image(const std::filesystem::path& path, PanelSize panel);

}  // namespace conetrack
