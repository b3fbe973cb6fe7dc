// A block for each window of the first image. As in the direct form, a thread slides a band of shifts down columns.
#include "kernels/correlation/block_peak.cuh"
#include "kernels/correlation/window_math.h"
#include "specialisation.h"

using namespace conetrack;

namespace {

constexpr int shifts = 2 * search + 1;
constexpr int bands = (shifts + band - 1) / band;

/// Of the neighbouring lanes that share a window's columns.
float over_parts(float value) {
#pragma unroll
    for (int apart = parts / 2; apart > 0; apart /= 2) {
        value += __shfl_xor_sync(whole_warp, value, apart);
    }
    return value;
}

}  // namespace

/// Gives the second image a border of zeros, so that `match` checks no bounds. Without `lines` it is not deformed.
extern "C" __global__ void deform(WindowGrid grid_argument, const float* __restrict__ second,
                                  const float* __restrict__ lines, float* __restrict__ bordered) {
    const WindowGrid grid = known(grid_argument);
    const int x = blockIdx.x * blockDim.x + threadIdx.x;
    const int y = blockIdx.y;
    if (x >= grid.image_columns) {
        return;
    }
    float value = second[y * grid.image_columns + x];
    if (lines != nullptr) {
        const NodeSpan span = span_of_row(grid, y);
        const float* const of_v = lines + (grid.rows() + 2 * NodeSpan::margin) * grid.image_columns;
        value = deformed_pixel(grid, second, x + span.of(lines + x, grid.image_columns),
                               y + span.of(of_v + x, grid.image_columns));
    }
    bordered[(y + border) * (grid.image_columns + 2 * border) + x + border] = value;
}

extern "C" __global__ void __launch_bounds__(block_threads)
    match(WindowGrid grid_argument, const float* __restrict__ first, const float* __restrict__ bordered,
          PeakScores* __restrict__ peaks) {
    extern __shared__ float scores[];
    const WindowGrid grid = known(grid_argument);
    const int left = grid.left(blockIdx.x % grid.columns());
    const int top = grid.top(blockIdx.x / grid.columns());
    const int pitch = grid.image_columns + 2 * border;
    first += top * grid.image_columns + left;
    bordered += (top + border - search) * pitch + left + border - search;

    WindowSums own{};
    for (int pixel = threadIdx.x; pixel < window * window; pixel += block_threads) {
        const float value = first[pixel / window * grid.image_columns + pixel % window];
        own = {own.values + value, own.squares + value * value};
    }
    own = {over_block(own.values, 0.0F, [](float a, float b) { return a + b; }),
           over_block(own.squares, 0.0F, [](float a, float b) { return a + b; })};

    unsigned long long best = 0;
    for (int start = 0; start < shifts * bands; start += block_threads / parts) {
        const int item = start + threadIdx.x / parts;
        const int x = item % shifts;
        const int first_y = item / shifts * band;
        float products[band]{};
        WindowSums steps[band]{};  // The first shift's sums, and then what each next one adds.
        for (int column = threadIdx.x % parts; column < window && item < shifts * bands; column += parts) {
            const float* const second = bordered + first_y * pitch + x + column;
            const auto add = [](WindowSums& sums, float value, float sign) {
                sums = {sums.values + sign * value, sums.squares + sign * value * value};
            };
            float ring[band];
#pragma unroll
            for (int k = 0; k + 1 < band; ++k) {
                ring[k] = second[k * pitch];
                add(steps[k + 1], ring[k], -1);
            }
#pragma unroll 2
            for (int first_row = 0; first_row < window; first_row += band) {
#pragma unroll
                for (int row = 0; row < band; ++row) {
                    if (first_row + row < window) {
                        ring[(row + band - 1) % band] = second[(first_row + row + band - 1) * pitch];
                        add(steps[0], ring[row], 1);
                        const float weight = first[(first_row + row) * grid.image_columns + column];
#pragma unroll
                        for (int k = 0; k < band; ++k) {
                            products[k] += weight * ring[(row + k) % band];
                        }
                    }
                }
            }
#pragma unroll
            for (int k = 0; k + 1 < band; ++k) {
                add(steps[k + 1], ring[(window + k) % band], 1);
            }
        }
        WindowSums sums{};
#pragma unroll
        for (int k = 0; k < band; ++k) {
            sums = {sums.values + over_parts(steps[k].values), sums.squares + over_parts(steps[k].squares)};
            const float score = paired_score(over_parts(products[k]), own, sums, window * window);
            if (const int index = (first_y + k) * shifts + x; first_y + k < shifts && threadIdx.x % parts == 0) {
                scores[index] = score;
                best = greater(best, key_of(score, index));
            }
        }
    }
    const int index = best_index(best);
    if (threadIdx.x == 0) {
        peaks[blockIdx.x] = PeakScores::of([&](int y, int x) { return scores[y * shifts + x]; }, index % shifts,
                                           index / shifts, shifts, shifts);
    }
}
