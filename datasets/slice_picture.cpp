#include "datasets/slice_picture.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "datasets/grey_png.h"

namespace conetrack {
namespace {

constexpr int margin_px = 8;

struct Plane {
    int right;
    int down;
    bool rises;  ///< The index grows upward in the picture.
};

constexpr std::array planes{Plane{0, 1, false}, Plane{0, 2, true}, Plane{1, 2, true}};

}  // namespace

void write_slice_picture(const VolumeSource& volume, const PendingFile& file) {
    const Grid& grid = volume.grid();
    const Vector3 extent_mm = grid.spacing_mm.cwiseProduct(Vector3(grid.size[0], grid.size[1], grid.size[2]));
    const double pixel_mm = std::max(grid.spacing_mm.minCoeff(), extent_mm.maxCoeff() / 2048);
    const auto pixels = [&](int axis) {
        return std::max(1, static_cast<int>(std::lround(extent_mm[axis] / pixel_mm)));
    };
    const auto voxel = [&](int axis, int pixel) { return (2 * pixel + 1) * grid.size.at(axis) / (2 * pixels(axis)); };

    const int width = 2 * pixels(0) + pixels(1) + 2 * margin_px;
    const int height = std::max(pixels(1), pixels(2));
    Image values = Image::Constant(height, width, std::numeric_limits<float>::quiet_NaN());
    int left = 0;
    Buffer<float> room(grid.slice_voxels());
    for (const Plane& plane : planes) {
        std::array index{grid.size[0] / 2, grid.size[1] / 2, grid.size[2] / 2};
        const int rows = pixels(plane.down);
        for (int row = 0; row < rows; ++row) {
            index.at(plane.down) = voxel(plane.down, plane.rises ? rows - 1 - row : row);
            // One row of the volume, or all of them for a line across it.
            const std::size_t first = plane.right == 0 ? std::size_t{1} * index[1] * grid.size[0] : 0;
            const auto voxels = volume.read(index[2] * grid.slice_voxels() + first,
                                            room.span().first(plane.right == 0 ? grid.size[0] : room.size()));
            for (int column = 0; column < pixels(plane.right); ++column) {
                index.at(plane.right) = voxel(plane.right, column);
                values((height - rows) / 2 + row, left + column) = voxels[index[1] * grid.size[0] + index[0] - first];
            }
        }
        left += pixels(plane.right) + margin_px;
    }

    file.write(grey_png(values));
}

}  // namespace conetrack
