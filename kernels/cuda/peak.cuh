#pragma once

// Raises `*peak` to the largest magnitude of the warp, all of whose threads must call this.
__device__ inline void raise_peak(float* peak, float magnitude) {
    for (int lanes = 16; lanes > 0; lanes /= 2) {
        magnitude = fmaxf(magnitude, __shfl_xor_sync(~0U, magnitude, lanes));
    }
    // Non-negative floats order as their bits do. A stale peak only costs a needless atomic.
    if (threadIdx.x % 32 == 0 && magnitude > *peak) {
        atomicMax(reinterpret_cast<int*>(peak), __float_as_int(magnitude));
    }
}
