#pragma once

#include "kernels/stencil/stencil_math.h"

namespace conetrack {

/// One step of the heat equation, on 7 points.
struct Heat7 {
    static constexpr const char* name = "7-point stencil";
    float rate;

    float operator()(Neighbours<1> u) const {
        const float faces = u(-1, 0, 0) + u(1, 0, 0) + u(0, -1, 0) + u(0, 1, 0) + u(0, 0, -1) + u(0, 0, 1);
        return u(0, 0, 0) + rate * (faces - 6 * u(0, 0, 0));
    }
};

/// The same on 19 points, whose error is the same in every direction.
struct Heat19 {
    static constexpr const char* name = "19-point stencil";
    float rate;

    float operator()(Neighbours<1> u) const {
        const auto cross = [&](int z) { return u(-1, 0, z) + u(1, 0, z) + u(0, -1, z) + u(0, 1, z); };
        const float faces = cross(0) + u(0, 0, -1) + u(0, 0, 1);
        const float edges = cross(-1) + cross(1) + u(-1, -1, 0) + u(1, -1, 0) + u(-1, 1, 0) + u(1, 1, 0);
        return u(0, 0, 0) + rate / 6 * (2 * faces + edges - 24 * u(0, 0, 0));
    }
};

/// The same to fourth order, on 13 points.
struct Heat13 {
    static constexpr const char* name = "13-point stencil";
    float rate;

    float operator()(Neighbours<2> u) const {
        const auto along = [&](int x, int y, int z) {
            return 16 * (u(-x, -y, -z) + u(x, y, z)) - u(-2 * x, -2 * y, -2 * z) - u(2 * x, 2 * y, 2 * z);
        };
        return u(0, 0, 0) + rate / 12 * (along(1, 0, 0) + along(0, 1, 0) + along(0, 0, 1) - 90 * u(0, 0, 0));
    }
};

/// One step of edge-preserving diffusion on 19 points, with a reaction that pulls towards the data (Nordstrom 1990).
/// The flow is Tukey's biweight (Black et al. 1998), so nothing at all crosses an edge.
struct Diffusion {
    static constexpr const char* name = "diffusion";
    float rate_x, rate_y, rate_z;     ///< To the neighbours across faces,
    float rate_xy, rate_xz, rate_yz;  ///< and across edges.
    float inverse_edge;
    float fidelity;

    float operator()(Neighbours<1> u, float data) const {
        const float here = u(0, 0, 0);
        const auto flow = [&](int x, int y, int z) {
            const float step = u(x, y, z) * inverse_edge - here * inverse_edge;
            const float conductance = saturated(1 - step * step);
            return step * conductance * conductance;
        };
        const auto both = [&](int x, int y, int z) { return flow(x, y, z) + flow(-x, -y, -z); };
        const float inflow = rate_x * both(1, 0, 0) + rate_y * both(0, 1, 0) + rate_z * both(0, 0, 1) +
                             rate_xy * (both(1, 1, 0) + both(1, -1, 0)) + rate_xz * (both(1, 0, 1) + both(1, 0, -1)) +
                             rate_yz * (both(0, 1, 1) + both(0, 1, -1));
        return here + inflow / inverse_edge + fidelity * (data - here);
    }
};

}  // namespace conetrack
