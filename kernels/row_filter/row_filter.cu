// The steps around cuFFT. Rows 2k and 2k + 1 are the real and imaginary parts of one transform, which a real and even
// filter keeps apart. Block z is the view.
#include "kernels/backprojection/backprojection_math.h"
#include "kernels/cuda/half_pair.cuh"
#include "kernels/row_filter/row_filter_math.h"
#include "specialisation.h"

using namespace conetrack;

namespace {

int thread_column() {
    return blockIdx.x * block_threads + threadIdx.x;
}
int thread_first_row() {
    return blockIdx.y * rows_per_thread;
}
size_t first_pixel(const RowFilterShape& shape, int rows) {
    return size_t(blockIdx.z) * shape.columns * rows;
}
size_t first_bin(const RowFilterShape& shape) {
    return size_t(blockIdx.z) * ((shape.filtered.count + 1) / 2) * shape.fft_length;
}

}  // namespace

extern "C" __global__ void __launch_bounds__(block_threads)
    resample(RowFilterShape shape_argument, const ViewWeights* __restrict__ views, const float* __restrict__ stored,
             float* __restrict__ upright) {
    const RowFilterShape shape = known(shape_argument);
    const auto image = OrientedImage::of(stored + first_pixel(shape, shape.read.count), shape.columns, shape.read.count,
                                         shape.transposed, shape.flipped);
    const Homography whole = views[blockIdx.z].real_from_upright;
    const int column = thread_column();
    const int end_row = lesser(thread_first_row() + rows_per_thread, shape.filtered.count);
    if (column < shape.columns) {
        for (int row = thread_first_row(); row < end_row; ++row) {
            const int place = shape.filtered.place(row);
            const Homography map = whole.from_rows(0, place - shape.read.index(place));
            upright[first_pixel(shape, shape.filtered.count) + row * shape.columns + column] =
                resampled(image, map, column, place);
        }
    }
}

extern "C" __global__ void __launch_bounds__(block_threads)
    weigh(RowFilterShape shape_argument, const ViewWeights* __restrict__ views, Redundancy redundancy,
          const float* __restrict__ images, float2* __restrict__ rows) {
    const RowFilterShape shape = known(shape_argument);
    const Bands held = shape.resample ? shape.filtered : shape.read;
    const auto held_row = [&](int row) { return held.index(shape.filtered.place(row)); };
    const auto image = OrientedImage::of(images + first_pixel(shape, held.count), shape.columns, held.count,
                                         shape.transposed && !shape.resample, shape.flipped && !shape.resample);
    const ViewWeights& view = views[blockIdx.z];
    __shared__ EdgeFade fades[2][rows_per_thread];
    if (shape.extend && (blockIdx.x + 1) * block_threads > shape.columns) {
        if (const int side = threadIdx.x / rows_per_thread, k = threadIdx.x % rows_per_thread; side < 2) {
            fades[side][k] = EdgeFade::of(image, view.axis_column,
                                          held_row(lesser(thread_first_row() + k, shape.filtered.count - 1)),
                                          side * (shape.columns - 1));
        }
        __syncthreads();
    }
    const int position = thread_column();
    if (position >= shape.fft_length) {
        return;
    }
    // The second half of the padding is the left side's extension.
    const int column = position < (shape.columns + shape.fft_length) / 2 ? position : position - shape.fft_length;
    const int nearest = clamped(column, 0, shape.columns - 1);
    const ColumnWeight weight = ColumnWeight::of(view, redundancy, nearest);
    const auto value = [&](int row) {
        return image.at(nearest, held_row(row)) * weight.at(view.height_mm(shape.filtered.place(row)));
    };
    const auto extension = [&](int row) {
        return shape.extend ? value(row) * fades[column > 0][row - thread_first_row()].at(abs(column - nearest)) : 0;
    };
    const auto fill = [&](const auto& sample) {
#pragma unroll
        for (int k = 0; k < rows_per_thread; k += 2) {
            if (const int row = thread_first_row() + k; row < shape.filtered.count) {
                rows[first_bin(shape) + row / 2 * shape.fft_length + position] =
                    make_float2(sample(row), sample(lesser(row + 1, shape.filtered.count - 1)));
            }
        }
    };
    if (column == nearest) {
        fill(value);
    } else {
        fill(extension);
    }
}

extern "C" __global__ void __launch_bounds__(block_threads)
    multiply(RowFilterShape shape_argument, const float* __restrict__ response, float2* spectra) {
    const RowFilterShape shape = known(shape_argument);
    const int bin = thread_column();
    if (bin >= shape.fft_length) {
        return;
    }
    const float gain = response[bin];
#pragma unroll
    for (int k = 0; k < rows_per_thread; k += 2) {
        if (const int row = thread_first_row() + k; row < shape.filtered.count) {
            float2& value = spectra[first_bin(shape) + row / 2 * shape.fft_length + bin];
            value = make_float2(value.x * gain, value.y * gain);
        }
    }
}

extern "C" __global__ void __launch_bounds__(block_threads)
    pack(RowFilterShape shape_argument, const float2* __restrict__ rows, const float* __restrict__ peak, float gain,
         unsigned* __restrict__ panels) {
    const RowFilterShape shape = known(shape_argument);
    const int column = thread_column();
    if (column >= shape.stored_columns) {
        return;
    }
    const float scale = panel_scale(*peak, gain);
    const int position = column + shape.first_column + (column + shape.first_column < 0 ? shape.fft_length : 0);
    const float* const samples = &rows[first_bin(shape) + position].x;
    const auto sample = [&](int row) {
        const bool inside = column < shape.filtered_columns && within(row, shape.filtered.count);
        return inside ? scale * samples[(row >> 1) * 2 * shape.fft_length + (row & 1)] : 0;
    };
    unsigned* const panel = panels + size_t(blockIdx.z) * shape.stored_rows * shape.stored_columns;
#pragma unroll
    for (int k = 0; k < rows_per_thread; ++k) {
        if (const int stored_row = thread_first_row() + k; stored_row < shape.stored_rows) {
            const int row = stored_row - 1;
            unsigned& word = panel[stored_row * shape.stored_columns + column];
            if constexpr (SampleLayout{layout} == SampleLayout::float32) {
                word = __float_as_uint(sample(row));
            } else if constexpr (SampleLayout{layout} == SampleLayout::value_and_slope) {
                word = HalfPair::of(sample(row), sample(row + 1) - sample(row)).bits;
            } else {
                word = HalfPair::of(sample(row), sample(shape.filtered.count - 1 - row)).bits;
            }
        }
    }
}
