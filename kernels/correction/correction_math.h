#pragma once

#include "kernels/shared_math.h"

// Scatter is a broad blur of the primary beam times its line integral, and glare a blur of that beam alone. Both are
// worked out on a coarse lattice of cells, in units of the air's intensity.

namespace conetrack {

constexpr int most_cells_a_side = 64;
constexpr int scatter_iterations = 10;

/// Keeps exponentials within float32.
inline float bounded_line_integral(float value) {
    return clamped(value, -20.0F, 60.0F);
}

/// An estimate that is too high must not leave a ray without light.
inline float primary_of(float transmission, float scatter) {
    return greater(transmission - scatter, 0.1F * transmission);
}

inline float hardened(float line_integral, float hardening) {
    return line_integral + hardening * line_integral * line_integral;
}

struct ScatterStrengths {
    float scatter;
    float glare;

    /// The image of air had its own glare, which made every ray seem this much darker.
    [[nodiscard]] float air_gain() const { return 1 + glare; }
};

/// A cell's potential, which is transmission times line integral. Only its change with scatter is taken coarsely.
struct CellMeans {
    float transmission;
    float fine_potential;  ///< What structure within the cell adds to the potential of its mean.

    /// From means over the cell's pixels.
    static CellMeans of(float transmission, float potential) {
        return {.transmission = transmission, .fine_potential = potential + transmission * logf(transmission)};
    }

    [[nodiscard]] float sent(float scatter, ScatterStrengths strengths) const {
        const float primary = primary_of(transmission, scatter);
        return strengths.scatter * greater(fine_potential - primary * logf(primary), 0.0F) + strengths.glare * primary;
    }
};

/// Half steps, as whole ones overshoot where scatter exceeds the primary beam.
inline float next_scatter(float scatter, float estimate) {
    return (scatter + estimate) / 2;
}

/// A pixel's place between the centres of two cells. The outermost pairs extrapolate.
struct BetweenCells {
    int first;
    int second;
    float blend;

    static BetweenCells of(int pixel, int cell_px, int cells) {
        const float place = (static_cast<float>(pixel) + 0.5F) / static_cast<float>(cell_px) - 0.5F;
        const int first = clamped(static_cast<int>(place), 0, greater(cells - 2, 0));
        return {.first = first, .second = lesser(first + 1, cells - 1), .blend = place - static_cast<float>(first)};
    }

    template <class Value>
    [[nodiscard]] auto mix(const Value& at_first, const Value& at_second) const {
        return at_first + blend * (at_second - at_first);
    }
};

struct CorrectionShape {
    int columns;
    int rows;
    int has_rings;
    int cell_px;  ///< 0 without scatter.
    int cell_columns;
    int cell_rows;
};

}  // namespace conetrack
