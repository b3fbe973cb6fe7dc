// Products on the tensor cores, in integers, so that brightness costs no precision. Templates have two signed bytes
// and windows three. A row of the left matrix is a template moved along x, and a column of the right one is a window
// from some row on, so both are read as aligned words.
#include "kernels/correlation/scores.cuh"

namespace {

constexpr int template_digits = 2;
constexpr int window_digits = 3;
constexpr int row_tiles = tensor_tile / 16;
constexpr int column_tiles = tensor_tile / 8;

/// In base 256 with digits from -128 to 127, lowest first.
unsigned digit_of(float value, int digit) {
    return ((__float2int_rn(value) + 0x808080) >> (8 * digit) ^ 0x80) & 0xff;
}

int steps_down(const CorrelationShape& shape) {
    return (shape.pattern_rows + tensor_step_rows - 1) / tensor_step_rows;
}

int steps_of(const CorrelationShape& shape) {
    return shape.padded_columns / tensor_step_columns * steps_down(shape);
}

void multiply_add(int (&sums)[4], const uint4& a, const uint2& b) {
#if __CUDA_ARCH__ >= 800
    asm("mma.sync.aligned.m16n8k32.row.col.s32.s8.s8.s32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, "
        "{%0, %1, %2, %3};"
        : "+r"(sums[0]), "+r"(sums[1]), "+r"(sums[2]), "+r"(sums[3])
        : "r"(a.x), "r"(a.y), "r"(a.z), "r"(a.w), "r"(b.x), "r"(b.y));
#else
    const auto quarter = [](int& first, int& second, unsigned left, unsigned right) {
        asm("mma.sync.aligned.m8n8k16.row.col.s32.s8.s8.s32 {%0, %1}, {%2}, {%3}, {%0, %1};"
            : "+r"(first), "+r"(second)
            : "r"(left), "r"(right));
    };
    quarter(sums[0], sums[1], a.x, b.x);
    quarter(sums[2], sums[3], a.y, b.x);
    quarter(sums[0], sums[1], a.z, b.y);
    quarter(sums[2], sums[3], a.w, b.y);
#endif
}

struct Operands {
    uint4 templates[row_tiles][template_digits];
    uint2 windows[column_tiles][window_digits];
};

}  // namespace

/// As [window][digit][strip of 8 columns][row][column in the strip].
inline void store_pixel(const CorrelationShape& shape, void* prepared, int window, int row, int column, float value) {
    const int place =
        (column / tensor_step_columns * shape.padded_rows + row) * tensor_step_columns + column % tensor_step_columns;
    for (int digit = 0; digit < window_digits; ++digit) {
        static_cast<unsigned char*>(
            prepared)[(size_t(window) * window_digits + digit) * shape.padded_pixels() + place] =
            digit_of(value, digit);
    }
}

inline float product_at(const CorrelationShape& shape, const ProductChunk& chunk, const void* products, int window,
                        int pattern, int y, int x) {
    return 256 * float(sum_of_parts(shape, chunk, static_cast<const long long*>(products), window, pattern, y, x));
}

/// As the instruction's fragments: [tile][step][16 rows][digit][lane][register].
extern "C" __global__ void pack(CorrelationShape shape_argument, const float* __restrict__ templates, size_t items,
                                unsigned* __restrict__ packed) {
    const CorrelationShape shape = known(shape_argument);
    const size_t item = thread_number();
    if (item >= items) {
        return;
    }
    const int word = item % 4;
    const int lane = item / 4 % 32;
    const size_t fragment = item / 128 / template_digits;
    const int step = fragment / row_tiles % steps_of(shape);
    const int matrix_row =
        fragment / row_tiles / steps_of(shape) * tensor_tile + fragment % row_tiles * 16 + word % 2 * 8 + lane / 4;
    const int row = step % steps_down(shape) * tensor_step_rows + lane % 4;
    const int column = step / steps_down(shape) * tensor_step_columns + word / 2 * 4 - matrix_row % shape.shifts_x();
    unsigned bytes = 0;
    for (int k = 0; k < 4; ++k) {
        const float value = template_pixel(shape, templates, matrix_row / shape.shifts_x(), row, column + k);
        bytes |= digit_of(value, item / 128 % template_digits) << (8 * k);
    }
    packed[item] = bytes;
}

/// A warp for each tile. Block y is the tile's rows, and z the part of the steps.
extern "C" __global__ void __launch_bounds__(128)
    multiply(CorrelationShape shape_argument, ProductChunk chunk, const uint2* __restrict__ prepared,
             const uint4* __restrict__ packed, long long* __restrict__ parts) {
    const CorrelationShape shape = known(shape_argument);
    const int lane = threadIdx.x % 32;
    const int matrix_columns = chunk.windows * shape.shifts_y();
    const int first_column = thread_number() / 32 * tensor_tile;
    if (first_column >= matrix_columns) {
        return;
    }
    const int digit_words = shape.padded_pixels() / tensor_step_columns;
    const uint2* windows[column_tiles];
#pragma unroll
    for (int tile = 0; tile < column_tiles; ++tile) {
        const int column = min(first_column + 8 * tile + lane / 4, matrix_columns - 1);
        windows[tile] = prepared + size_t(column / shape.shifts_y()) * window_digits * digit_words +
                        column % shape.shifts_y() + lane % 4;
    }
    constexpr int step_words = row_tiles * template_digits * 32;
    packed += size_t(blockIdx.y) * steps_of(shape) * step_words + lane;
    const auto load = [&](unsigned step) {
        Operands operands;
#pragma unroll
        for (int k = 0; k < row_tiles * template_digits; ++k) {
            operands.templates[k / template_digits][k % template_digits] = packed[size_t(step) * step_words + 32 * k];
        }
        const unsigned place =
            step / steps_down(shape) * shape.padded_rows + step % steps_down(shape) * tensor_step_rows;
#pragma unroll
        for (int k = 0; k < column_tiles * window_digits; ++k) {
            operands.windows[k / window_digits][k % window_digits] =
                (windows[k / window_digits] + place)[k % window_digits * digit_words];
        }
        return operands;
    };

    // By the power of 256, from the first. The product of the two lowest digits is below the windows' rounding.
    int sums[row_tiles][column_tiles][3][4]{};
    const int first_step = size_t(blockIdx.z) * steps_of(shape) / chunk.splits;
    const int end_step = size_t(blockIdx.z + 1) * steps_of(shape) / chunk.splits;
    Operands next = load(first_step);
#pragma unroll 2
    for (int step = first_step; step < end_step; ++step) {
        const Operands now = next;
        next = load(min(step + 1, end_step - 1));
#pragma unroll
        for (int digits = 1; digits < template_digits * window_digits; ++digits) {
            const int left = digits / window_digits;
            const int right = digits % window_digits;
#pragma unroll
            for (int k = 0; k < row_tiles * column_tiles; ++k) {
                multiply_add(sums[k / column_tiles][k % column_tiles][left + right - 1],
                             now.templates[k / column_tiles][left], now.windows[k % column_tiles][right]);
            }
        }
    }
#pragma unroll
    for (int k = 0; k < row_tiles * column_tiles * 4; ++k) {
        const int row = blockIdx.y * tensor_tile + k / 4 / column_tiles * 16 + k % 4 / 2 * 8 + lane / 4;
        const int column = first_column + k / 4 % column_tiles * 8 + lane % 4 * 2 + k % 2;
        if (row < shape.templates * shape.shifts_x() && column < matrix_columns) {
            const auto& powers = sums[k / 4 / column_tiles][k / 4 % column_tiles];
            parts[part_index(shape, chunk, blockIdx.z, column / shape.shifts_y(), row / shape.shifts_x(),
                             column % shape.shifts_y(), row % shape.shifts_x())] =
                powers[0][k % 4] + 256LL * powers[1][k % 4] + 65536LL * powers[2][k % 4];
        }
    }
}
