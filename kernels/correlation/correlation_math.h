#pragma once

#include "kernels/shared_math.h"

namespace conetrack {

/// The score where a window is flat, so that correlation is undefined. It is below every real score.
inline constexpr float no_match = -2;

/// A window loses its mean, and is scaled to this largest magnitude, which three signed bytes can hold.
inline constexpr float window_range = 8e6F;

/// 0 for a window that is flat or not finite, which then counts as all zeros.
inline float window_scale(float mean, float least, float most) {
    const float largest = greater(most - mean, mean - least);
    return fabsf(mean) < 1e30F && largest > 1e-30F && largest < 1e30F ? window_range / largest : 0;
}

/// From the sums of a scaled window's values and squares under a template. 0 where the contrast is lost in rounding.
inline float inverse_norm(double sum, double squares, double pixels) {
    const double energy = squares - sum * sum / pixels;
    return energy > 1e-11 * window_range * window_range * pixels ? 1 / sqrtf(static_cast<float>(energy)) : 0;
}

inline float normalised(float product, float inverse_of_norm) {
    return inverse_of_norm > 0 ? clamped(product * inverse_of_norm, -1.0F, 1.0F) : no_match;
}

/// A part of a template's mask.
struct MaskBlock {
    int x;
    int y;
    int columns;
    int rows;
};

/// A map's entry and its neighbours, which are `no_match` outside the map.
struct PeakScores {
    int x;
    int y;
    float at;
    float left;
    float right;
    float above;
    float below;

    template <class Map>
    static PeakScores of(const Map& score, int x, int y, int columns, int rows) {
        return {.x = x,
                .y = y,
                .at = score(y, x),
                .left = x > 0 ? score(y, x - 1) : no_match,
                .right = x + 1 < columns ? score(y, x + 1) : no_match,
                .above = y > 0 ? score(y - 1, x) : no_match,
                .below = y + 1 < rows ? score(y + 1, x) : no_match};
    }
};

struct CorrelationShape {
    int window_columns;
    int window_rows;
    int pattern_columns;
    int pattern_rows;
    int templates;
    int padded_columns;  ///< Of a window, as the form of the products wants it.
    int padded_rows;

    [[nodiscard]] constexpr int shifts_x() const { return window_columns - pattern_columns + 1; }
    [[nodiscard]] constexpr int shifts_y() const { return window_rows - pattern_rows + 1; }
    [[nodiscard]] constexpr int shifts() const { return shifts_x() * shifts_y(); }
    [[nodiscard]] constexpr int padded_pixels() const { return padded_columns * padded_rows; }
    [[nodiscard]] constexpr int pairs() const { return (templates + 1) / 2; }
};

/// What varies from one set of templates to the next. It lies in memory, so that a recorded launch serves every set.
struct TemplateFacts {
    double counted_pixels;
    float product_scale;
    int mask_blocks;
};

/// The windows whose products are taken in one launch.
struct ProductChunk {
    int windows;
    int capacity;
    int splits;  ///< Each product is the sum of this many parts, so that even one window fills the GPU.
};

/// Rows of shifts that one thread takes, in the norms and in the direct form.
inline constexpr int shift_band = 8;

/// In the tensor form, a warp multiplies this many (template, x shift) by as many (window, y shift), in steps that
/// each take a small block of pixels.
inline constexpr int tensor_tile = 32;
inline constexpr int tensor_step_columns = 8;
inline constexpr int tensor_step_rows = 4;

}  // namespace conetrack
