// The steps around cuFFT. Two templates are the real and imaginary parts of one transform. Products lie as
// [row][window][pair][column], so that after the pass down the columns the rows that are shifts come first.
#include "kernels/correlation/scores.cuh"

namespace {

size_t product_index(const CorrelationShape& shape, const ProductChunk& chunk, int window, int pair, int row,
                     int column) {
    return ((size_t(row) * chunk.capacity + window) * shape.pairs() + pair) * shape.padded_columns + column;
}

}  // namespace

inline void store_pixel(const CorrelationShape& shape, void* prepared, int window, int row, int column, float value) {
    static_cast<float2*>(prepared)[size_t(window) * shape.padded_pixels() + row * shape.padded_columns + column] =
        make_float2(value, 0);
}

inline float product_at(const CorrelationShape& shape, const ProductChunk& chunk, const void* products, int window,
                        int pattern, int y, int x) {
    return static_cast<const float*>(
        products)[2 * product_index(shape, chunk, window, pattern / 2, y, x) + pattern % 2];
}

extern "C" __global__ void pack(CorrelationShape shape_argument, const float* __restrict__ templates, size_t items,
                                float* __restrict__ packed) {
    const CorrelationShape shape = known(shape_argument);
    if (const size_t item = thread_number(); item < items) {
        const int pixel = item / 2 % shape.padded_pixels();
        packed[item] = template_pixel(shape, templates, item / 2 / shape.padded_pixels() * 2 + item % 2,
                                      pixel / shape.padded_columns, pixel % shape.padded_columns);
    }
}

/// A thread for each two bins; block y is the window.
extern "C" __global__ void __launch_bounds__(128)
    multiply(CorrelationShape shape_argument, ProductChunk chunk, const float4* __restrict__ windows,
             const float4* __restrict__ pairs, float4* __restrict__ products) {
    const CorrelationShape shape = known(shape_argument);
    const int words = shape.padded_pixels() / 2;
    const int word = thread_number();
    if (word >= words) {
        return;
    }
    const float4 a = windows[size_t(blockIdx.y) * words + word];
#pragma unroll 4
    for (int pair = 0; pair < shape.pairs(); ++pair) {
        const float4 b = pairs[size_t(pair) * words + word];
        products[product_index(shape, chunk, blockIdx.y, pair, 2 * word / shape.padded_columns,
                               2 * word % shape.padded_columns) /
                 2] =
            make_float4(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x, a.z * b.z - a.w * b.w, a.z * b.w + a.w * b.z);
    }
}
