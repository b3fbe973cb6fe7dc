// One thread for each pixel of the three slices, over every view. Block z is the axis that a slice lies across.
#include "kernels/backprojection/float_panel.cuh"
#include "specialisation.h"

using namespace conetrack;

extern "C" __global__ void __launch_bounds__(tile_across* tile_down)
    backproject_slices(BackprojectionShape shape, const UprightView* __restrict__ views, int view_count,
                       const float* __restrict__ panels, const IndexSpan* __restrict__ visible, int3 through,
                       float* __restrict__ slices) {
    const int axis = blockIdx.z;
    const int column = blockIdx.x * tile_across + threadIdx.x % tile_across;
    const int row = blockIdx.y * tile_down + threadIdx.x / tile_across;
    const int columns = axis == 0 ? shape.size_y : shape.size_x;
    if (column >= columns || row >= (axis == 2 ? shape.size_y : shape.size_z)) {
        return;
    }
    const int x = axis == 0 ? through.x : column;
    const int y = axis == 0 ? column : (axis == 1 ? through.y : row);
    const int z = axis == 2 ? through.z : row;
    float sum = 0;
    if (visible[y].contains(x)) {
#pragma unroll 4
        for (int index = 0; index < view_count; ++index) {
            const PanelLine line(panels, shape, index, views[index], x, y, z);
            sum += line.is_seen() ? line.at(0) : 0;
        }
    }
    const size_t before = size_t(shape.size_z) * ((axis > 0 ? shape.size_y : 0) + (axis > 1 ? shape.size_x : 0));
    slices[before + row * columns + column] = sum;
}
