#include "core/slices.h"

#include <algorithm>
#include <cmath>

namespace conetrack {

Image slice_of(const Volume& volume, int axis, int index) {
    const Grid& grid = volume.grid();
    const std::array<Eigen::Index, 3> strides{1, grid.size[0], static_cast<Eigen::Index>(grid.slice_voxels())};
    const auto [across, down] = slice_axes(axis);
    return Eigen::Map<const Image, 0, Eigen::Stride<Eigen::Dynamic, Eigen::Dynamic>>(
        &volume.values()[index * strides.at(axis)], grid.size.at(down), grid.size.at(across),
        {strides.at(down), strides.at(across)});
}

Slices Slices::of(const Volume& volume, const VoxelIndex& through) {
    return {
        .grid = volume.grid(),
        .through = through,
        .images = {slice_of(volume, 0, through[0]), slice_of(volume, 1, through[1]), slice_of(volume, 2, through[2])}};
}

VoxelIndex nearest_voxel(const Grid& grid, const Vector3& point_mm) {
    const Vector3 index = grid.index_of(point_mm);
    VoxelIndex nearest{};
    for (int axis = 0; axis < 3; ++axis) {
        nearest.at(axis) = static_cast<int>(std::lround(std::clamp(index[axis], 0.0, grid.size.at(axis) - 1.0)));
    }
    return nearest;
}

}  // namespace conetrack
