#pragma once

// What all forms share: windows are centred and scaled, their norms come from float64 running sums, and products
// become scores and peaks. Each form defines the two functions declared here, and the kernels `pack` and `multiply`.
#include "kernels/correlation/block_peak.cuh"
#include "kernels/correlation/correlation_math.h"
#include "specialisation.h"

using namespace conetrack;

inline void store_pixel(const CorrelationShape& shape, void* prepared, int window, int row, int column, float value);
inline float product_at(const CorrelationShape& shape, const ProductChunk& chunk, const void* products, int window,
                        int pattern, int y, int x);

inline size_t thread_number() {
    return size_t(blockIdx.x) * blockDim.x + threadIdx.x;
}

/// 0 outside the templates.
inline float template_pixel(const CorrelationShape& shape, const float* templates, int pattern, int row, int column) {
    return pattern < shape.templates && row < shape.pattern_rows && within(column, shape.pattern_columns)
               ? templates[(size_t(pattern) * shape.pattern_rows + row) * shape.pattern_columns + column]
               : 0;
}

/// Where the direct and tensor forms keep one part of a product.
inline size_t part_index(const CorrelationShape& shape, const ProductChunk& chunk, int split, int window, int pattern,
                         int y, int x) {
    return ((size_t(split) * chunk.windows + window) * shape.templates + pattern) * shape.shifts() +
           (y * shape.shifts_x() + x);
}

template <class Part>
Part sum_of_parts(const CorrelationShape& shape, const ProductChunk& chunk, const Part* parts, int window, int pattern,
                  int y, int x) {
    Part sum = 0;
#pragma unroll 8
    for (int split = 0; split < chunk.splits; ++split) {
        sum += parts[part_index(shape, chunk, split, window, pattern, y, x)];
    }
    return sum;
}

/// A block for each window.
extern "C" __global__ void __launch_bounds__(1024)
    measure(CorrelationShape shape_argument, const float* __restrict__ windows, float2* __restrict__ levels) {
    const CorrelationShape shape = known(shape_argument);
    const int pixels = shape.window_columns * shape.window_rows;
    const float* const window = windows + size_t(blockIdx.x) * pixels;
    // Sums from the first pixel keep the mean's precision on a bright window.
    const float first = window[0];
    float sum = 0;
    float least = first;
    float most = first;
#pragma unroll 8
    for (int index = threadIdx.x; index < pixels; index += blockDim.x) {
        sum += window[index] - first;
        least = fminf(least, window[index]);
        most = fmaxf(most, window[index]);
    }
    const float mean = first + over_block(sum, 0.0F, [](float a, float b) { return a + b; }) / pixels;
    least = over_block(least, first, [](float a, float b) { return fminf(a, b); });
    most = over_block(most, first, [](float a, float b) { return fmaxf(a, b); });
    if (threadIdx.x == 0) {
        levels[blockIdx.x] = make_float2(mean, window_scale(mean, least, most));
    }
}

/// A warp for each padded row; block y is the window. `row_sums` gets the values and squares up to each pixel.
extern "C" __global__ void __launch_bounds__(128)
    prepare(CorrelationShape shape_argument, const float* __restrict__ windows, const float2* __restrict__ levels,
            void* __restrict__ prepared, double2* __restrict__ row_sums) {
    const CorrelationShape shape = known(shape_argument);
    const int row = thread_number() / 32;
    const int lane = threadIdx.x % 32;
    if (row >= shape.padded_rows) {
        return;
    }
    const auto [mean, scale] = levels[blockIdx.y];
    const size_t row_start = (size_t(blockIdx.y) * shape.window_rows + row) * shape.window_columns;
    double2 before{};
#pragma unroll 4
    for (int first = 0; first < shape.padded_columns; first += 32) {
        const int column = first + lane;
        const bool inside = row < shape.window_rows && column < shape.window_columns;
        const float value = inside && scale > 0 ? (windows[row_start + column] - mean) * scale : 0;
        if (column < shape.padded_columns) {
            store_pixel(shape, prepared, blockIdx.y, row, column, value);
        }
        double2 sums = make_double2(value, double(value) * value);
        for (int apart = 1; apart < 32; apart *= 2) {
            const double values = __shfl_up_sync(whole_warp, sums.x, apart);
            const double squares = __shfl_up_sync(whole_warp, sums.y, apart);
            if (lane >= apart) {
                sums = make_double2(sums.x + values, sums.y + squares);
            }
        }
        sums = make_double2(sums.x + before.x, sums.y + before.y);
        if (inside) {
            row_sums[row_start + column] = sums;
        }
        before = make_double2(__shfl_sync(whole_warp, sums.x, 31), __shfl_sync(whole_warp, sums.y, 31));
    }
}

/// A thread for each column of a band of shifts; block y is the window.
extern "C" __global__ void __launch_bounds__(64)
    normalise(CorrelationShape shape_argument, const double2* __restrict__ row_sums, const MaskBlock* __restrict__ mask,
              const TemplateFacts* __restrict__ facts, float* __restrict__ inverse_norms) {
    const CorrelationShape shape = known(shape_argument);
    const int x = int(thread_number()) % shape.shifts_x();
    const int first_y = int(thread_number()) / shape.shifts_x() * shift_band;
    if (first_y >= shape.shifts_y()) {
        return;
    }
    row_sums += size_t(blockIdx.y) * shape.window_rows * shape.window_columns;
    double2 sums[shift_band]{};
    for (int index = 0; index < facts->mask_blocks; ++index) {
        const MaskBlock block = mask[index];
        double2 running{};
        const auto add_row = [&](int row, double sign) {
            const double2* const start =
                row_sums + min(first_y + block.y + row, shape.window_rows - 1) * shape.window_columns + x + block.x;
            const double2 before = x + block.x > 0 ? start[-1] : double2{};
            running.x += sign * (start[block.columns - 1].x - before.x);
            running.y += sign * (start[block.columns - 1].y - before.y);
        };
#pragma unroll 16
        for (int row = 0; row < block.rows; ++row) {
            add_row(row, 1);
        }
#pragma unroll
        for (int k = 0; k < shift_band; ++k) {
            sums[k] = make_double2(sums[k].x + running.x, sums[k].y + running.y);
            add_row(k, -1);
            add_row(k + block.rows, 1);
        }
    }
#pragma unroll
    for (int k = 0; k < shift_band; ++k) {
        if (first_y + k < shape.shifts_y()) {
            inverse_norms[size_t(blockIdx.y) * shape.shifts() + (first_y + k) * shape.shifts_x() + x] =
                inverse_norm(sums[k].x, sums[k].y, facts->counted_pixels);
        }
    }
}

/// Block x is the template and y the window. It writes maps where `maps` is not null, and else peaks.
extern "C" __global__ void __launch_bounds__(1024)
    finish(CorrelationShape shape_argument, ProductChunk chunk, const void* __restrict__ products,
           const TemplateFacts* __restrict__ facts, const float* __restrict__ inverse_norms, float* __restrict__ maps,
           PeakScores* __restrict__ peaks) {
    const CorrelationShape shape = known(shape_argument);
    const size_t map = size_t(blockIdx.y) * shape.templates + blockIdx.x;
    const float product_scale = facts->product_scale;
    const auto score = [&](int y, int x) {
        return normalised(product_scale * product_at(shape, chunk, products, blockIdx.y, blockIdx.x, y, x),
                          inverse_norms[size_t(blockIdx.y) * shape.shifts() + y * shape.shifts_x() + x]);
    };
    unsigned long long best = 0;
#pragma unroll 4
    for (int index = threadIdx.x; index < shape.shifts(); index += blockDim.x) {
        const float value = score(index / shape.shifts_x(), index % shape.shifts_x());
        best = greater(best, key_of(value, index));
        if (maps != nullptr) {
            maps[map * shape.shifts() + index] = value;
        }
    }
    if (maps != nullptr) {
        return;
    }
    const int index = best_index(best);
    const int x = index % shape.shifts_x();
    const int y = index / shape.shifts_x();
    if (threadIdx.x < 32) {
        // Nine lanes take the scores round the peak at once, and seven write one word each: `peaks` is host memory.
        const int near = min(threadIdx.x, 8);
        const float own = score(clamped(y + near / 3 - 1, 0, shape.shifts_y() - 1),
                                clamped(x + near % 3 - 1, 0, shape.shifts_x() - 1));
        const auto shared = [&](int row, int column) {
            return __shfl_sync(whole_warp, own, 3 * (row - y + 1) + column - x + 1);
        };
        const PeakScores peak = PeakScores::of(shared, x, y, shape.shifts_x(), shape.shifts_y());
        int words[sizeof(peak) / sizeof(int)];
        memcpy(words, &peak, sizeof(peak));
        int word = 0;
#pragma unroll
        for (int k = 0; k < sizeof(peak) / sizeof(int); ++k) {
            word = threadIdx.x == k ? words[k] : word;
        }
        if (threadIdx.x < sizeof(peak) / sizeof(int)) {
            reinterpret_cast<int*>(peaks + map)[threadIdx.x] = word;
        }
    }
}
