#pragma once

// What the two forms of generated kernel share.
#include "kernels/stencil/stencil_list_math.h"
#include "specialisation.h"

namespace conetrack {

using Stencil = decltype(stencil_at<stencil_index>(Stencils()));
using Kind = SignatureOf<Stencil>;

/// Leaves a result in `result`, or adds it to `sum`.
template <class... Arguments>
void evaluate(const Stencil& stencil, float& result, float& sum, Arguments&&... arguments) {
    if constexpr (Kind::writes) {
        result = stencil(arguments...);
    } else if constexpr (Kind::sums) {
        sum += stencil(arguments...).term;
    } else {
        stencil(arguments...);
    }
}

/// All threads of the block must call it.
inline void add_to_total(float sum, double* total) {
    if constexpr (Kind::sums) {
        __shared__ float warp_sums[block_threads / 32];
        for (int apart = 16; apart > 0; apart /= 2) {
            sum += __shfl_xor_sync(~0U, sum, apart);
        }
        if (threadIdx.x % 32 == 0) {
            warp_sums[threadIdx.x / 32] = sum;
        }
        __syncthreads();
        if (threadIdx.x == 0) {
            for (int warp = 1; warp < block_threads / 32; ++warp) {
                sum += warp_sums[warp];
            }
            atomicAdd(total, sum);
        }
    }
}

}  // namespace conetrack
