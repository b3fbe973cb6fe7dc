#include "kernels/correction/correction_math.h"
#include "kernels/cuda/peak.cuh"
#include "specialisation.h"

using namespace conetrack;

__device__ inline float without_rings(const CorrectionShape& shape, const float* image, const float* rings, int index) {
    return image[index] - (shape.has_rings ? rings[index] : 0);
}

// One warp for each cell. Block y is the view.
extern "C" __global__ void __launch_bounds__(block_threads)
    average_cells(CorrectionShape shape_argument, const float* __restrict__ images, const float* __restrict__ rings,
                  CellMeans* __restrict__ means) {
    const CorrectionShape shape = known(shape_argument);
    const int cells = shape.cell_columns * shape.cell_rows;
    const int cell = (blockIdx.x * block_threads + threadIdx.x) / 32;
    if (cell >= cells) {
        return;
    }
    const float* const image = images + size_t(blockIdx.y) * shape.columns * shape.rows;
    const int left = cell % greater(shape.cell_columns, 1) * shape.cell_px;
    const int top = cell / greater(shape.cell_columns, 1) * shape.cell_px;
    const int width = lesser(shape.cell_px, shape.columns - left);
    const int pixels = width * lesser(shape.cell_px, shape.rows - top);
    float transmission = 0;
    float potential = 0;
    for (int pixel = threadIdx.x % 32; pixel < pixels; pixel += 32) {
        const int index = (top + pixel / width) * shape.columns + left + pixel % width;
        const float value = bounded_line_integral(without_rings(shape, image, rings, index));
        transmission += expf(-value);
        potential += expf(-value) * value;
    }
    for (int lanes = 16; lanes > 0; lanes /= 2) {
        transmission += __shfl_xor_sync(~0U, transmission, lanes);
        potential += __shfl_xor_sync(~0U, potential, lanes);
    }
    if (threadIdx.x % 32 == 0) {
        means[blockIdx.y * cells + cell] = CellMeans::of(transmission / pixels, potential / pixels);
    }
}

// One block for each view.
extern "C" __global__ void __launch_bounds__(lattice_threads)
    estimate_scatter(CorrectionShape shape_argument, ScatterStrengths strengths, const CellMeans* __restrict__ means,
                     const float* __restrict__ column_taps, const float* __restrict__ row_taps,
                     const float* __restrict__ emission, const float* __restrict__ sensitivity,
                     float* __restrict__ all_scatter) {
    __shared__ float sent[most_cells_a_side * most_cells_a_side];
    __shared__ float spread[most_cells_a_side * most_cells_a_side];
    const CorrectionShape shape = known(shape_argument);
    const int width = greater(shape.cell_columns, 1);
    const int cells = shape.cell_columns * shape.cell_rows;
    float* const scatter = all_scatter + blockIdx.x * cells;
    for (int iteration = 0; iteration < scatter_iterations; ++iteration) {
        for (int cell = threadIdx.x; cell < cells; cell += lattice_threads) {
            scatter[cell] = iteration == 0 ? 0 : scatter[cell];
            sent[cell] = emission[cell] * means[blockIdx.x * cells + cell].sent(scatter[cell], strengths);
        }
        __syncthreads();
        for (int cell = threadIdx.x; cell < cells; cell += lattice_threads) {
            float sum = 0;
            for (int x = 0; x < width; ++x) {
                sum += column_taps[abs(x - cell % width)] * sent[cell / width * width + x];
            }
            spread[cell] = sum;
        }
        __syncthreads();
        for (int cell = threadIdx.x; cell < cells; cell += lattice_threads) {
            float sum = 0;
            for (int y = 0; y < shape.cell_rows; ++y) {
                sum += row_taps[abs(y - cell / width)] * spread[y * width + cell % width];
            }
            scatter[cell] = next_scatter(scatter[cell], sum * sensitivity[cell]);
        }
    }
}

// `images` and `out` may be the same.
extern "C" __global__ void __launch_bounds__(block_threads)
    correct(CorrectionShape shape_argument, const float* images, const float* __restrict__ rings,
            const float* __restrict__ all_scatter, ScatterStrengths strengths, float hardening, float* out,
            float* peak) {
    const CorrectionShape shape = known(shape_argument);
    const size_t first_pixel = size_t(blockIdx.z) * shape.columns * shape.rows;
    const int column = blockIdx.x * block_threads + threadIdx.x;
    const int first_row = blockIdx.y * rows_per_thread;
    float values[rows_per_thread];
#pragma unroll
    for (int k = 0; k < rows_per_thread; ++k) {
        const bool is_pixel = column < shape.columns && first_row + k < shape.rows;
        values[k] =
            is_pixel ? without_rings(shape, images + first_pixel, rings, (first_row + k) * shape.columns + column) : 0;
    }
    float largest = 0;
#pragma unroll
    for (int k = 0; k < rows_per_thread; ++k) {
        if (column >= shape.columns || first_row + k >= shape.rows) {
            continue;
        }
        float value = values[k];
        if (shape.cell_px != 0) {
            const auto across = BetweenCells::of(column, shape.cell_px, shape.cell_columns);
            const auto down = BetweenCells::of(first_row + k, shape.cell_px, shape.cell_rows);
            const auto in_row = [&](int y) {
                const float* const cells = all_scatter + (blockIdx.z * shape.cell_rows + y) * shape.cell_columns;
                return across.mix(cells[across.first], cells[across.second]);
            };
            value = -logf(strengths.air_gain() * primary_of(expf(-bounded_line_integral(value)),
                                                            down.mix(in_row(down.first), in_row(down.second))));
        }
        value = hardened(value, hardening);
        out[first_pixel + (first_row + k) * shape.columns + column] = value;
        largest = fmaxf(largest, fabsf(value));
    }
    if (peak != nullptr) {
        raise_peak(peak, largest);
    }
}
