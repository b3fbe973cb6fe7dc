#pragma once

// The innermost loop, once for each sample layout: one view added to one thread's column of voxels.
// Rows are 16.16 fixed point within the patch, so byte 2 is the row and byte 1 the interpolation fraction.
#include "kernels/backprojection/backprojection_math.h"
#include "kernels/cuda/half_pair.cuh"
#include "specialisation.h"

namespace conetrack {

struct ColumnWalk {
    const char* shared;
    unsigned column_offset;  ///< Bytes to the left column in row 0 of the patch.
    unsigned pitch_bytes;
    unsigned row;
    unsigned row_step;
    float left_weight;
    float right_weight;

    unsigned row_at(int step) const { return row + step * row_step; }

    /// One dp2a picks the row's byte, multiplies it by the pitch and adds the column.
    template <class Word>
    const Word* words(unsigned fixed_row) const {
        return reinterpret_cast<const Word*>(shared + __dp2a_hi(pitch_bytes, fixed_row, column_offset));
    }
};

// A tensor-core product with a constant matrix of ones and zeros widens four results and adds them to their float32
// sums in one instruction. Each thread gets back its own values.
constexpr unsigned half_one = 0x3C00;

inline int fragment_column() {
    return threadIdx.x % 32 / 4;
}
inline int fragment_pair() {
    return threadIdx.x % 4 * 2;
}

/// sums[k] += both halves of terms[k], for four k.
inline void add_totals(float* sums, const HalfPair* terms) {
    if constexpr (tensor_sums) {
        const unsigned even = fragment_column() == fragment_pair() ? half_one * 0x10001 : 0;
        const unsigned odd = fragment_column() == fragment_pair() + 1 ? half_one * 0x10001 : 0;
        asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
            : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
            : "r"(terms[0].bits), "r"(terms[2].bits), "r"(terms[1].bits), "r"(terms[3].bits), "r"(even), "r"(odd));
    } else {
        for (int k = 0; k < 4; ++k) {
            const float2 term = terms[k].widened();
            sums[k] += term.x + term.y;
        }
    }
}

/// Adds the four halves of two terms to four sums.
inline void add_halves(float* sums, const HalfPair* terms) {
    if constexpr (tensor_sums) {
        const int place = fragment_column() - fragment_pair();
        const unsigned identity = within(place, 2) ? half_one << (16 * place) : 0;
        asm("mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%5}, {%6}, {%0,%1,%2,%3};"
            : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
            : "r"(terms[0].bits), "r"(terms[1].bits), "r"(identity));
    } else {
        for (int k = 0; k < 2; ++k) {
            const float2 term = terms[k].widened();
            sums[2 * k] += term.x;
            sums[2 * k + 1] += term.y;
        }
    }
}

template <SampleLayout>
struct ColumnUpdate;

template <>
struct ColumnUpdate<SampleLayout::float32> {
    static constexpr int voxels_per_step = 1;
    static constexpr int rows_read = 2;
    static constexpr float row_rounding = 0;
    static constexpr float sum_scale = 1;

    static void add(const ColumnWalk& walk, float (&sums)[depth]) {
#pragma unroll
        for (int step = 0; step < depth; ++step) {
            const unsigned row = walk.row_at(step);
            const float* lower = walk.words<float>(row);
            const float* upper = lower + walk.pitch_bytes / 4;
            const float fraction = __uint_as_float(__byte_perm(row, 0x43000000, 0x7610)) - 128;
            const float low = walk.left_weight * lower[0] + walk.right_weight * lower[1];
            const float high = walk.left_weight * upper[0] + walk.right_weight * upper[1];
            sums[step] += low + fraction * (high - low);
        }
    }
};

template <>
struct ColumnUpdate<SampleLayout::value_and_slope> {
    static constexpr int voxels_per_step = 1;
    static constexpr int rows_read = 1;
    static constexpr float row_rounding = 1.0F / 512;
    static constexpr float sum_scale = 65536;

    static void add(const ColumnWalk& walk, float (&sums)[depth]) {
        const auto left = HalfPair::of(walk.left_weight, walk.left_weight);
        const auto right = HalfPair::of(walk.right_weight, walk.right_weight);
#pragma unroll
        for (int first = 0; first < depth; first += 4) {
            HalfPair terms[4];
#pragma unroll
            for (int k = 0; k < 4; ++k) {
                const unsigned row = walk.row_at(first + k);
                const HalfPair* words = walk.words<HalfPair>(row);
                // As subnormal halves, 0x0100 and 0x00ff are 2^-16 times 1 and the fraction.
                const HalfPair one_and_fraction{__byte_perm(row, 0x0100, 0x4154)};
                terms[k] = multiply_add(words[0], left, words[1] * right) * one_and_fraction;
            }
            add_totals(sums + first, terms);
        }
    }
};

template <>
struct ColumnUpdate<SampleLayout::mirrored> {
    static constexpr int voxels_per_step = 2;
    static constexpr int rows_read = 2;
    static constexpr float row_rounding = 1.0F / 512;
    static constexpr float sum_scale = 1;

    static void add(const ColumnWalk& walk, float (&sums)[depth]) {
        const auto left = HalfPair::of(walk.left_weight, walk.left_weight);
        const auto right = HalfPair::of(walk.right_weight, walk.right_weight);
#pragma unroll
        for (int first = 0; first < depth / 2; first += 2) {
            HalfPair terms[2];
#pragma unroll
            for (int k = 0; k < 2; ++k) {
                const unsigned row = walk.row_at(first + k);
                const HalfPair* lower = walk.words<HalfPair>(row);
                const HalfPair* upper = lower + walk.pitch_bytes / 4;
                // As a half, 0x44ff is 4 plus the fraction.
                const HalfPair fraction = HalfPair{__byte_perm(row, 0x44, 0x4141)} - HalfPair{0x44004400};
                const HalfPair low = multiply_add(lower[0], left, lower[1] * right);
                const HalfPair high = multiply_add(upper[0], left, upper[1] * right);
                terms[k] = multiply_add(high - low, fraction, low);
            }
            add_halves(sums + 2 * first, terms);
        }
    }
};

}  // namespace conetrack
