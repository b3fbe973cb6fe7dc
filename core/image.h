#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <span>
#include <utility>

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

/// The means of blocks of pixels. Rows and columns that are left over are dropped.
Image binned_image(Image image, int column_bin, int row_bin);

inline Image binned_image(Image image, int bin) {
    return binned_image(std::move(image), bin, bin);
}

/// Between the four nearest pixels, of which there must be as many. The outermost pairs extrapolate.
inline float bilinear(const Image& image, float x, float y) {
    const int left = std::clamp(static_cast<int>(x), 0, static_cast<int>(image.cols()) - 2);
    const int top = std::clamp(static_cast<int>(y), 0, static_cast<int>(image.rows()) - 2);
    const auto in_row = [&](int row) {
        return image(row, left) + (x - static_cast<float>(left)) * (image(row, left + 1) - image(row, left));
    };
    return in_row(top) + (y - static_cast<float>(top)) * (in_row(top + 1) - in_row(top));
}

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

/// For telling whether views are alike: at most `side` pixels on its shorter side, with a mean magnitude of 1.
Image thumbnail(const ProjectionSource& source, int view, int side);

}  // namespace conetrack
