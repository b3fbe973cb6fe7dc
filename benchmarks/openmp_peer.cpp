// Compiled with -O3 for the processor that builds it.
#include "benchmarks/stencil_peers.h"

namespace conetrack {

void openmp_heat7(const float* __restrict from, float* __restrict to, long side, float rate) {
    const long plane = side * side;
#pragma omp parallel for
    for (long z = 1; z < side - 1; ++z) {
        for (long y = 1; y < side - 1; ++y) {
            for (long x = 1; x < side - 1; ++x) {
                const float* const u = from + z * plane + y * side + x;
                to[u - from] = u[0] + rate * (u[-1] + u[1] + u[-side] + u[side] + u[-plane] + u[plane] - 6 * u[0]);
            }
        }
    }
}

void openmp_heat19(const float* __restrict from, float* __restrict to, long side, float rate) {
    const long plane = side * side;
#pragma omp parallel for
    for (long z = 1; z < side - 1; ++z) {
        for (long y = 1; y < side - 1; ++y) {
            for (long x = 1; x < side - 1; ++x) {
                const float* const u = from + z * plane + y * side + x;
                const auto cross = [&](long at) { return u[at - 1] + u[at + 1] + u[at - side] + u[at + side]; };
                const float faces = cross(0) + u[-plane] + u[plane];
                const float edges =
                    cross(-plane) + cross(plane) + u[-side - 1] + u[-side + 1] + u[side - 1] + u[side + 1];
                to[u - from] = u[0] + rate / 6 * (2 * faces + edges - 24 * u[0]);
            }
        }
    }
}

}  // namespace conetrack
