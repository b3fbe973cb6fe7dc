#pragma once

#include <Eigen/Core>
#include <span>

#include "core/projection_source.h"

namespace conetrack {

/// Indexed as (row, column). Points and shifts are (x, y), which is (column, row).
using Image = Eigen::Array<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

inline PanelSize size_of(const Image& image) {
    return {.columns = static_cast<int>(image.cols()), .rows = static_cast<int>(image.rows())};
}

inline std::span<float> pixels_of(Image& image) {
    return {image.data(), static_cast<std::size_t>(image.size())};
}

/// The means of `bin` x `bin` pixels. Rows and columns that are left over are dropped.
Image binned_image(Image image, int bin);

/// Keeps the image's memory if it has the size already.
inline void read_image(const ProjectionSource& source, int view, Image& image) {
    const PanelSize panel = source.shape().panel;
    image.resize(panel.rows, panel.columns);
    source.read_as_float(view, pixels_of(image));
}

inline Image read_image(const ProjectionSource& source, int view) {
    Image image;
    read_image(source, view, image);
    return image;
}

}  // namespace conetrack
