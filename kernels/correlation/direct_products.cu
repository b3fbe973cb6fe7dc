// Products in float32. A thread slides a band of shifts down the columns of `group` templates.
#include "kernels/correlation/scores.cuh"

namespace {

struct alignas(group * sizeof(float)) GroupPixel {
    float of[group];
};

int packed_rows(const CorrelationShape& shape) {
    return (shape.pattern_rows + shift_band - 1) / shift_band * shift_band;
}

}  // namespace

inline void store_pixel(const CorrelationShape& shape, void* prepared, int window, int row, int column, float value) {
    static_cast<float*>(prepared)[size_t(window) * shape.padded_pixels() + row * shape.padded_columns + column] = value;
}

inline float product_at(const CorrelationShape& shape, const ProductChunk& chunk, const void* products, int window,
                        int pattern, int y, int x) {
    return sum_of_parts(shape, chunk, static_cast<const float*>(products), window, pattern, y, x);
}

/// As [group][column][row][template in the group].
extern "C" __global__ void pack(CorrelationShape shape_argument, const float* __restrict__ templates, size_t items,
                                float* __restrict__ packed) {
    const CorrelationShape shape = known(shape_argument);
    if (const size_t item = thread_number(); item < items) {
        const size_t line = item / group / packed_rows(shape);
        packed[item] = template_pixel(shape, templates, line / shape.pattern_columns * group + item % group,
                                      item / group % packed_rows(shape), line % shape.pattern_columns);
    }
}

/// Block y is the group of templates, and z the part of their columns.
extern "C" __global__ void __launch_bounds__(128)
    multiply(CorrelationShape shape_argument, ProductChunk chunk, const float* __restrict__ prepared,
             const GroupPixel* __restrict__ packed, float* __restrict__ parts) {
    const CorrelationShape shape = known(shape_argument);
    const int bands = (shape.shifts_y() + shift_band - 1) / shift_band;
    const int x = thread_number() % shape.shifts_x();
    const int first_y = thread_number() / shape.shifts_x() % bands * shift_band;
    const int window = thread_number() / shape.shifts_x() / bands;
    if (window >= chunk.windows) {
        return;
    }
    const int pitch = shape.padded_columns;
    prepared += size_t(window) * shape.padded_pixels() + first_y * pitch + x;
    // Templates sum to 0, so any level may be taken off. A local one keeps the partial sums small.
    const float level = prepared[(shape.pattern_rows + min(shape.shifts_y() - first_y, shift_band) - 1) / 2 * pitch +
                                 shape.pattern_columns / 2];
    float sums[shift_band][group]{};
    const int end_column = (blockIdx.z + 1) * shape.pattern_columns / chunk.splits;
    for (int column = blockIdx.z * shape.pattern_columns / chunk.splits; column < end_column; ++column) {
        const GroupPixel* const weights =
            packed + (size_t(blockIdx.y) * shape.pattern_columns + column) * packed_rows(shape);
        float ring[shift_band];
#pragma unroll
        for (int k = 0; k + 1 < shift_band; ++k) {
            ring[k] = prepared[k * pitch + column] - level;
        }
#pragma unroll 2
        for (int first_row = 0; first_row < packed_rows(shape); first_row += shift_band) {
#pragma unroll
            for (int row = 0; row < shift_band; ++row) {
                ring[(row + shift_band - 1) % shift_band] =
                    prepared[(first_row + row + shift_band - 1) * pitch + column] - level;
                const GroupPixel weight = weights[first_row + row];
#pragma unroll
                for (int k = 0; k < shift_band * group; ++k) {
                    sums[k / group][k % group] += weight.of[k % group] * ring[(row + k / group) % shift_band];
                }
            }
        }
    }
#pragma unroll
    for (int k = 0; k < shift_band * group; ++k) {
        const int pattern = blockIdx.y * group + k % group;
        if (const int y = first_y + k / group; y < shape.shifts_y() && pattern < shape.templates) {
            parts[part_index(shape, chunk, blockIdx.z, window, pattern, y, x)] = sums[k / group][k % group];
        }
    }
}
