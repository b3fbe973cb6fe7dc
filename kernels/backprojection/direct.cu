// Reads float32 panels straight from global memory. It serves grids so coarse, or so near the source, that no patch
// fits in shared memory, and it is the reference against which the tuner checks the tiled kernel.
#include "kernels/backprojection/backprojection_math.h"
#include "kernels/cuda/async_copy.cuh"
#include "specialisation.h"

using namespace conetrack;

extern "C" __global__ void __launch_bounds__(tile_x* tile_y)
    backproject(BackprojectionShape shape_argument, const __grid_constant__ ViewBatch batch,
                const __grid_constant__ TensorMap /*unused*/, const float* __restrict__ panels,
                const VisibleSpan* __restrict__ visible, const float* __restrict__ peak, float gain,
                float* __restrict__ volume) {
    const BackprojectionShape shape = known(shape_argument);
    const int x = blockIdx.x * tile_x + threadIdx.x % tile_x;
    const int y = blockIdx.y * tile_y + threadIdx.x / tile_x;
    const int first_z = blockIdx.z * depth;
    if (y >= shape.size_y || !visible[y].contains(x)) {
        return;
    }
    float sums[depth] = {};
    for (int index = 0; index < batch.count; ++index) {
        const UprightView& view = batch.views[index];
        const float relative_depth = view.depth(x, y);
        const ColumnShadow shadow = view.shadow(x, y, first_z, 1 / relative_depth);
        if (!(relative_depth > min_relative_depth && shadow.column > -1 && shadow.column < shape.stored_columns)) {
            continue;
        }
        const float* const panel = panels + size_t(index) * shape.stored_rows * shape.stored_columns;
        const int left = __float2int_rd(shadow.column);
        const float across = shadow.column - left;
        const auto pixel = [&](int column, int row) {
            const bool inside = within(column, shape.stored_columns) && within(row, shape.stored_rows);
            return inside ? panel[row * shape.stored_columns + column] : 0;
        };
        const auto line = [&](int row) { return (1 - across) * pixel(left, row) + across * pixel(left + 1, row); };
#pragma unroll
        for (int step = 0; step < depth; ++step) {
            const float row = clamped<float>(shadow.first_row + 1 + step * shadow.row_step, 0, shape.stored_rows);
            const int lower = __float2int_rd(row);
            sums[step] += shadow.weight * (line(lower) + (row - lower) * (line(lower + 1) - line(lower)));
        }
    }
    const float scale = 1 / panel_scale(*peak, gain);
#pragma unroll
    for (int step = 0; step < depth; ++step) {
        if (first_z + step < shape.size_z) {
            volume[(size_t(first_z + step) * shape.size_y + y) * shape.size_x + x] += scale * sums[step];
        }
    }
}
