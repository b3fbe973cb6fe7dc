// Reads float32 panels straight from global memory. It serves grids so coarse, or so near the source, that no patch
// fits in shared memory, and it is the reference against which the tuner checks the tiled kernel.
#include "kernels/backprojection/float_panel.cuh"
#include "kernels/cuda/async_copy.cuh"
#include "specialisation.h"

using namespace conetrack;

extern "C" __global__ void __launch_bounds__(tile_x* tile_y)
    backproject(BackprojectionShape shape_argument, const __grid_constant__ ViewBatch batch,
                const __grid_constant__ TensorMap /*unused*/, const float* __restrict__ panels,
                const IndexSpan* __restrict__ visible, const float* __restrict__ peak, float gain,
                float* __restrict__ volume) {
    const BackprojectionShape shape = known(shape_argument);
    const int x = blockIdx.x * tile_x + threadIdx.x % tile_x;
    const int y = blockIdx.y * tile_y + threadIdx.x / tile_x;
    const int first_z = blockIdx.z * depth;
    if (blockIdx.z < batch.first_layer || y >= shape.size_y || !visible[y].contains(x)) {
        return;
    }
    float sums[depth] = {};
    for (int index = 0; index < batch.count; ++index) {
        if (const PanelLine line(panels, shape, index, batch.views[index], x, y, first_z); line.is_seen()) {
#pragma unroll
            for (int step = 0; step < depth; ++step) {
                sums[step] += line.at(step);
            }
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
