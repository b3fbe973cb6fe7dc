#pragma once

#include "kernels/shared_math.h"

constexpr unsigned whole_warp = ~0U;

/// Every thread gets the result. One type and operation can be used only once in a kernel.
template <class T, class Combine>
T over_block(T value, T neutral, Combine combine) {
    __shared__ T of_warp[32];
    const auto over_warp = [&](T own) {
        for (int apart = 16; apart > 0; apart /= 2) {
            own = combine(own, __shfl_xor_sync(whole_warp, own, apart));
        }
        return own;
    };
    value = over_warp(value);
    if (threadIdx.x % 32 == 0) {
        of_warp[threadIdx.x / 32] = value;
    }
    __syncthreads();
    return over_warp(threadIdx.x % 32 < blockDim.x / 32 ? of_warp[threadIdx.x % 32] : neutral);
}

/// Keys order as their scores do, and of equal scores the first wins.
inline unsigned long long key_of(float score, int index) {
    const unsigned bits = __float_as_uint(score + 0.0F);
    return static_cast<unsigned long long>(bits >> 31 ? ~bits : bits | 1U << 31) << 32 | ~unsigned(index);
}

/// That of the highest of all threads' keys.
inline int best_index(unsigned long long key) {
    return ~unsigned(over_block(key, 0ULL, [](auto a, auto b) { return conetrack::greater(a, b); }));
}
