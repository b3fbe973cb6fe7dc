#include "kernels/cuda/peak.cuh"
#include "kernels/line_integrals/line_integral_math.h"
#include "specialisation.h"

using namespace conetrack;

template <bool is_16_bit>
struct PixelOf {
    using Type = float;
};
template <>
struct PixelOf<true> {
    using Type = unsigned short;
};
using Pixel = PixelOf<pixel_bytes == 2>::Type;

// Also finds the batch's largest magnitude, which scales the half-precision panels, and counts repairs per view.
extern "C" __global__ void __launch_bounds__(block_threads)
    to_line_integrals(LineIntegralShape shape_argument, const Pixel* __restrict__ raw, const float* __restrict__ dark,
                      const float* __restrict__ offset, const ViewAir* __restrict__ views, float* __restrict__ out,
                      float* peak, unsigned* unusable) {
    const LineIntegralShape shape = known(shape_argument);
    const size_t first_pixel = size_t(blockIdx.z) * shape.columns * shape.rows;
    const RawView<Pixel> view{raw + first_pixel,
                              shape.has_dark ? dark : nullptr,
                              shape.has_offset ? offset : nullptr,
                              shape.columns,
                              shape.rows,
                              shape.take_log != 0,
                              shape.has_views ? views[blockIdx.z] : ViewAir()};
    const int column = blockIdx.x * block_threads + threadIdx.x;
    const int first_row = blockIdx.y * rows_per_thread;

    float values[rows_per_thread];
#pragma unroll
    for (int k = 0; k < rows_per_thread; ++k) {
        values[k] = view.line_integral(lesser(column, shape.columns - 1), lesser(first_row + k, shape.rows - 1));
    }
    float largest = 0;
    unsigned to_repair = 0;
    float* const target = out + first_pixel + first_row * shape.columns + column;
#pragma unroll
    for (int k = 0; k < rows_per_thread; ++k) {
        if (column < shape.columns && first_row + k < shape.rows) {
            target[k * shape.columns] = values[k];
            if (is_usable(values[k])) {
                largest = fmaxf(largest, fabsf(values[k]));
            } else {
                to_repair |= 1U << k;
            }
        }
    }
    if (to_repair != 0) {
        atomicAdd(unusable + blockIdx.z, __popc(to_repair));
    }
    for (; to_repair != 0; to_repair &= to_repair - 1) {
        const int k = __ffs(to_repair) - 1;
        const float value = view.repaired(column, first_row + k);
        target[k * shape.columns] = value;
        largest = fmaxf(largest, fabsf(value));
    }
    raise_peak(peak, largest);
}
