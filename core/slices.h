#pragma once

#include <array>

#include "core/image.h"
#include "core/volume.h"

namespace conetrack {

using VoxelIndex = std::array<int, 3>;

/// Image k lies across index axis k.
using SliceImages = std::array<Image, 3>;

/// The index axes that are the columns and the rows of the slice across `axis`.
constexpr std::array<int, 2> slice_axes(int axis) {
    return {axis == 0 ? 1 : 0, axis == 2 ? 1 : 2};
}

/// The three slices through one voxel of a grid.
struct Slices {
    Grid grid;
    VoxelIndex through{};
    SliceImages images;

    static Slices of(const Volume& volume, const VoxelIndex& through);
};

Image slice_of(const Volume& volume, int axis, int index);

/// The nearest voxel within the grid.
VoxelIndex nearest_voxel(const Grid& grid, const Vector3& point_mm);

inline Vector3 as_vector(const VoxelIndex& index) {
    return Eigen::Vector3i(index.data()).cast<double>();
}

}  // namespace conetrack
