#pragma once

#include "kernels/correlation/correlation_math.h"
#include "kernels/row_filter/row_filter_math.h"

namespace conetrack {

/// Square windows at even steps, centred on an image.
struct WindowGrid {
    int image_columns;
    int image_rows;
    int window;
    int step;

    [[nodiscard]] constexpr int columns() const { return (image_columns - window) / step + 1; }
    [[nodiscard]] constexpr int rows() const { return (image_rows - window) / step + 1; }
    [[nodiscard]] constexpr int count() const { return columns() * rows(); }
    [[nodiscard]] constexpr int left(int column) const { return (image_columns - window) % step / 2 + column * step; }
    [[nodiscard]] constexpr int top(int row) const { return (image_rows - window) % step / 2 + row * step; }
    [[nodiscard]] constexpr float middle() const { return static_cast<float>(window - 1) / 2; }
};

/// Over one window of one image.
struct WindowSums {
    float values;
    float squares;
};

/// For images of a contrast near 1. A window whose variance is below 1e-5 is flat.
inline float paired_score(float products, WindowSums first, WindowSums second, float pixels) {
    const float share = 1 / pixels;
    const float first_energy = first.squares - first.values * first.values * share;
    const float second_energy = second.squares - second.values * second.values * share;
    const float scale = inverse_root(greater(first_energy * second_energy, 1e-30F));
    return normalised(products - first.values * second.values * share,
                      lesser(first_energy, second_energy) > 1e-5F * pixels ? scale : 0);
}

/// A cubic between the nodes of a line, of which `margin` lie before the first window's middle, and as many after
/// the last one's.
struct NodeSpan {
    static constexpr int margin = 2;

    int first;  ///< Of four nodes.
    float fraction;

    static NodeSpan at(int pixel, float first_middle, int step, int windows) {
        // The outer nodes lie in a line, which the cubic then follows, for as far as is safe.
        const float place = clamped((static_cast<float>(pixel) - first_middle) / static_cast<float>(step) + 1, -3.0F,
                                    static_cast<float>(windows + 4));
        const int first = clamped(static_cast<int>(place), 0, windows);
        return {.first = first, .fraction = place - static_cast<float>(first)};
    }

    [[nodiscard]] float of(const float* nodes, long stride) const {
        float sum = 0;
        for (int tap = 0; tap < 4; ++tap) {
            sum += catmull_rom(tap - 1).at(fraction) * nodes[(first + tap) * stride];
        }
        return sum;
    }
};

inline NodeSpan span_of_row(const WindowGrid& grid, int row) {
    return NodeSpan::at(row, static_cast<float>(grid.top(0)) + grid.middle(), grid.step, grid.rows());
}

/// Outside the image there is 0.
inline float deformed_pixel(const WindowGrid& grid, const float* image, float x, float y) {
    const auto last_x = static_cast<float>(grid.image_columns - 1);
    const auto last_y = static_cast<float>(grid.image_rows - 1);
    return x >= -0.5F && y >= -0.5F && x <= last_x + 0.5F && y <= last_y + 0.5F
               ? cubic_at(OrientedImage::of(image, grid.image_columns, grid.image_rows, false, false),
                          clamped(x, 0.0F, last_x), clamped(y, 0.0F, last_y))
               : 0;
}

}  // namespace conetrack
