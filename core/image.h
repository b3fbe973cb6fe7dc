#pragma once

#include <Eigen/Core>
#include <span>

#include "core/projection_source.h"

namespace conetrack {

/// Indexed as (row, column). Points and shifts are (x, y), which is (column, row).
using Image = Eigen::Array<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

inline std::span<float> pixels_of(Image& image) {
    return {image.data(), static_cast<std::size_t>(image.size())};
}

inline Image read_image(const ProjectionSource& source, int view) {
    const PanelSize panel = source.shape().panel;
    return Eigen::Map<const Image>(source.read_as_float(view).data(), panel.rows, panel.columns);
}

}  // namespace conetrack
