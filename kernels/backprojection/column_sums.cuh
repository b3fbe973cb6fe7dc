#pragma once

// The innermost loop, once for each sample layout: one view added to one thread's column of voxels.
// Rows are 16.16 fixed point within the patch, so byte 2 is the row and byte 1 the interpolation fraction.
// Byte 3 carries a constant, so that one permute of that register alone makes a floating-point fraction.
#include "kernels/backprojection/backprojection_math.h"
#include "kernels/cuda/half_pair.cuh"
#include "specialisation.h"

namespace conetrack {

struct ColumnWalk {
    unsigned column_address;  ///< Of the left column in row 0 of the patch.
    unsigned pitch_bytes;
    unsigned row;
    unsigned row_step;
    float left_weight;
    float right_weight;

    unsigned row_at(int step) const { return row + step * row_step; }

    /// One dp2a picks the row's byte, multiplies it by the pitch and adds the column.
    template <class Word>
    const Word* words(unsigned fixed_row) const {
        return static_cast<const Word*>(__cvta_shared_to_generic(__dp2a_hi(pitch_bytes, fixed_row, column_address)));
    }
};

template <SampleLayout>
struct ColumnSums;

template <>
struct ColumnSums<SampleLayout::float32> {
    static constexpr int voxels_per_step = 1;
    static constexpr int rows_read = 2;
    static constexpr float row_rounding = 0;
    static constexpr unsigned spare_byte = 0x43;  // As a float, 0x4300ffff is 128 plus the fraction.
    static constexpr int views_between_settling = max_batch_views;
    static constexpr float scale = 1;

    float sums[depth] = {};

    void add(const ColumnWalk& walk) {
#pragma unroll
        for (int step = 0; step < depth; ++step) {
            const unsigned row = walk.row_at(step);
            const float* lower = walk.words<float>(row);
            const float* upper = lower + walk.pitch_bytes / 4;
            const float fraction = __uint_as_float(__byte_perm(row, 0, 0x3410)) - 128;
            const float low = walk.left_weight * lower[0] + walk.right_weight * lower[1];
            const float high = walk.left_weight * upper[0] + walk.right_weight * upper[1];
            sums[step] += low + fraction * (high - low);
        }
    }

    void settle() {}
};

template <>
struct ColumnSums<SampleLayout::value_and_slope> {
    static constexpr int voxels_per_step = 1;
    static constexpr int rows_read = 1;
    static constexpr float row_rounding = 1.0F / 512;
    static constexpr unsigned spare_byte = 0x01;  // As halves, 0x0100 and 0x00ff are 2^-16 times 1 and the fraction.
    static constexpr int views_between_settling = max_batch_views;
    static constexpr float scale = 65536;

    float sums[depth] = {};

    void add(const ColumnWalk& walk) {
        const auto left = HalfPair::of(walk.left_weight, walk.left_weight);
        const auto right = HalfPair::of(walk.right_weight, walk.right_weight);
#pragma unroll
        for (int first = 0; first < depth; first += 4) {
            HalfPair terms[4];
#pragma unroll
            for (int k = 0; k < 4; ++k) {
                const unsigned row = walk.row_at(first + k);
                const HalfPair* words = walk.words<HalfPair>(row);
                terms[k] = multiply_add(words[0], left, words[1] * right) * HalfPair{__byte_perm(row, 0, 0x4134)};
            }
            add_totals(sums + first, terms);
        }
    }

    void settle() {}

private:
    /// totals[k] += both halves of terms[k], for four k. A tensor-core product with a constant matrix of ones and
    /// zeros does that in one instruction, and gives each thread back its own values.
    static void add_totals(float* totals, const HalfPair* terms) {
        if constexpr (tensor_sums) {
            constexpr unsigned ones = 0x3C003C00;
            const int place = threadIdx.x % 32 / 4 - threadIdx.x % 4 * 2;
            asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, "
                "{%0,%1,%2,%3};"
                : "+f"(totals[0]), "+f"(totals[1]), "+f"(totals[2]), "+f"(totals[3])
                : "r"(terms[0].bits), "r"(terms[2].bits), "r"(terms[1].bits), "r"(terms[3].bits),
                  "r"(place == 0 ? ones : 0), "r"(place == 1 ? ones : 0));
        } else {
            for (int k = 0; k < 4; ++k) {
                const float2 term = terms[k].widened();
                totals[k] += term.x + term.y;
            }
        }
    }
};

template <>
struct ColumnSums<SampleLayout::mirrored> {
    static constexpr int voxels_per_step = 2;
    static constexpr int rows_read = 2;
    static constexpr float row_rounding = 1.0F / 512;
    static constexpr unsigned spare_byte = 0;
    static constexpr int views_between_settling = 4;
    static constexpr float scale = 65536;  // As halves, 0x0100 and 0x00ff are 2^-16 times 1 and the fraction.

    float sums[depth] = {};
    HalfPair recent[depth / 2] = {};  ///< The last few views: widening each at once would be a quarter of all the work.

    void add(const ColumnWalk& walk) {
        const auto left = HalfPair::of(walk.left_weight, walk.left_weight);
        const auto right = HalfPair::of(walk.right_weight, walk.right_weight);
#pragma unroll
        for (int first = 0; first < depth / 2; first += 2) {
            const HalfPair fractions{__byte_perm(walk.row_at(first), walk.row_at(first + 1), 0x7531)};
            const HalfPair remainders{0x01000100 - fractions.bits};
#pragma unroll
            for (int k = 0; k < 2; ++k) {
                const HalfPair* lower = walk.words<HalfPair>(walk.row_at(first + k));
                const HalfPair* upper = lower + walk.pitch_bytes / 4;
                const HalfPair low = multiply_add(lower[0], left, lower[1] * right);
                const HalfPair high = multiply_add(upper[0], left, upper[1] * right);
                HalfPair& sum = recent[first + k];
                sum = multiply_add(high, fractions.spread(k), multiply_add(low, remainders.spread(k), sum));
            }
        }
    }

    void settle() {
#pragma unroll
        for (int step = 0; step < depth / 2; ++step) {
            const float2 term = recent[step].widened();
            sums[2 * step] += term.x;
            sums[2 * step + 1] += term.y;
            recent[step] = {};
        }
    }
};

}  // namespace conetrack
