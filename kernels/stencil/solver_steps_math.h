#pragma once

#include "kernels/stencil/stencil_math.h"

// What iterative reconstruction does to its arrays between projections.

namespace conetrack {

struct Combination {
    float first_gain;
    float second_gain;

    float operator()(float first, float second) const { return first_gain * first + second_gain * second; }
};

struct Product {
    float operator()(float first, float second) const { return first * second; }
};

/// 0 where the divisor is too small to trust.
struct Quotient {
    float least_divisor;

    float operator()(float dividend, float divisor) const {
        return divisor > least_divisor ? dividend / greater(divisor, least_divisor) : 0;
    }
};

struct Larger {
    float operator()(float first, float second) const { return greater(first, second); }
};

struct IsZero {
    float operator()(float value) const { return value == 0 ? 1.0F : 0.0F; }
};

struct SquaredNorm {
    Sum operator()(float value) const { return {value * value}; }
};

struct WeightedNorm {
    Sum operator()(float value, float weight) const { return {weight * value * value}; }
};

/// Replaces a projection by its weighted excess over the data.
struct WeighResidual {
    Sum operator()(float& projected, float measured, float weight) const {
        const float excess = projected - measured;
        projected = weight * excess;
        return {weight * excess * excess};
    }
};

/// Brings a copy up to date.
struct Change {
    Sum operator()(float now, float& before) const {
        const float change = now - before;
        before = now;
        return {change * change};
    }
};

/// A step down the gradient, for voxels with a curvature.
struct Descent {
    float lowest;

    void operator()(float& value, float gradient, float curvature) const {
        value = curvature > 0 ? greater(value - gradient / greater(curvature, 1e-30F), lowest) : value;
    }
};

/// The same for a level, of which the value is the part between 0 and `densest`.
struct Filling {
    float gain;
    float densest;

    void operator()(float& value, float& level, float gradient, float curvature) const {
        level -= gain * gradient / greater(curvature, 1e-20F);
        value += static_cast<float>(curvature > 0) * (clamped(level, 0.0F, densest) - value);
    }
};

/// A step for the data's term plus smoothed total variation, from a point ahead of the estimate (Nesterov 1983).
/// The result is the next such point.
struct TvDescent {
    static constexpr const char* name = "TV step";
    float strength;
    float smoothing;               ///< Below this, differences count by their squares.
    float gain_x, gain_y, gain_z;  ///< Inverse squares of the voxel's sides.
    float momentum;
    float lowest;

    float operator()(Neighbours<1> ahead, float& value, float gradient, float curvature) const {
        const auto inverse_slope = [&](int x, int y, int z) {
            const float along_x = ahead(x + 1, y, z) - ahead(x, y, z);
            const float along_y = ahead(x, y + 1, z) - ahead(x, y, z);
            const float along_z = ahead(x, y, z + 1) - ahead(x, y, z);
            return inverse_root(gain_x * along_x * along_x + gain_y * along_y * along_y + gain_z * along_z * along_z +
                                smoothing * smoothing);
        };
        const float here = ahead(0, 0, 0);
        const float own = inverse_slope(0, 0, 0);
        const auto pull = [&](int x, int y, int z) {
            return (here - ahead(x, y, z)) * own + (here - ahead(-x, -y, -z)) * inverse_slope(-x, -y, -z);
        };
        const float variation = gain_x * pull(1, 0, 0) + gain_y * pull(0, 1, 0) + gain_z * pull(0, 0, 1);
        const float stiffness = curvature + strength * 4 * (gain_x + gain_y + gain_z) / smoothing;
        const float next = greater(here - (gradient + strength * variation) / greater(stiffness, 1e-30F), lowest);
        const float last = value;
        value = curvature > 0 ? next : last;
        return value + momentum * (value - last);
    }
};

/// The same with the variation from the phases before and after, as in Mory et al. (2014).
struct SpaceTimeDescent {
    static constexpr const char* name = "4D TV step";
    TvDescent in_space;
    float strength;
    float smoothing;

    float operator()(Neighbours<1> ahead, float& value, float gradient, float curvature, float before,
                     float after) const {
        const auto pull = [&](float change) { return change * inverse_root(change * change + smoothing * smoothing); };
        const float variation = pull(ahead(0, 0, 0) - before) + pull(ahead(0, 0, 0) - after);
        return in_space(ahead, value, gradient + strength * variation,
                        curvature + static_cast<float>(curvature > 0) * 4 * strength / smoothing);
    }
};

}  // namespace conetrack
