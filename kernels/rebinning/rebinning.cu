// A block reads a square of pixels along the stored rows, and writes it along z.
#include "kernels/rebinning/rebinning_math.h"

using namespace conetrack;

extern "C" __global__ void __launch_bounds__(256, 4)
    rebin(RebinningRule rule, const RebinnedView* __restrict__ views, const float* __restrict__ images,
          float* __restrict__ sums, float* __restrict__ weights) {
    __shared__ RebinningRule::Pixel square[32][33];
    const RebinnedView view = views[blockIdx.z];
    const auto image = OrientedImage::of(images + size_t(blockIdx.z) * rule.stored_columns * rule.stored_rows,
                                         rule.stored_columns, rule.stored_rows, false, false);
    const int lane = threadIdx.x % 32;
    const int column = blockIdx.x * 32 + lane;
    const float share = rule.share(view, column);
    for (int k = threadIdx.x / 32; k < 32; k += 8) {
        const int row = blockIdx.y * 32 + k;
        RebinningRule::Pixel pixel{};
        if (column >= view.columns.first && column < view.columns.end && rule.is_usable(view, column, row)) {
            float sum = 0;
            for (int j = 0; j < view.row_samples; ++j) {
                for (int i = 0; i < view.column_samples; ++i) {
                    sum += resampled(image, view.stored_from_rebinned, column + sample_offset(i, view.column_samples),
                                     row + sample_offset(j, view.row_samples));
                }
            }
            const float mean = sum / (view.row_samples * view.column_samples);
            pixel = rule.pixel(mean, rule.length_mm(view, column, row), share);
            pixel.weight *= expf(-rule.fading * fmaxf(mean, 0));
        }
        square[lane][k] = pixel;
    }
    __syncthreads();
    for (int k = threadIdx.x / 32; k < 32; k += 8) {
        if (const int line = blockIdx.x * 32 + k, row = blockIdx.y * 32 + lane;
            line < rule.columns && row < rule.rows) {
            const size_t place = (size_t(view.slot) * rule.columns + line) * rule.rows + row;
            sums[place] = square[k][lane].sum;
            weights[place] = square[k][lane].weight;
        }
    }
}
