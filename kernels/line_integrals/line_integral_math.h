#pragma once

#include "kernels/shared_math.h"

namespace conetrack {

/// NaN, infinities and the huge numbers that some tools write for "no value" are not line integrals.
constexpr float largest_line_integral = 1e12F;

/// How far an unusable pixel looks for usable ones.
constexpr int repair_reach_px = 64;

inline bool is_usable(float line_integral) {
    return fabsf(line_integral) < largest_line_integral;
}

/// How one view's air differs from the first panel of offsets.
struct ViewAir {
    int panel = 0;
    int next_panel = 0;
    float blend = 0;  ///< The share of `next_panel`.
    float log_exposure = 0;
};

/// A stored image and what turns it into line integrals. See PixelCalibration.
template <class Pixel>
struct RawView {
    const Pixel* pixels;
    const float* dark;    ///< May be null.
    const float* offset;  ///< May be null.
    int columns;
    int rows;
    bool take_log;
    ViewAir air;

    [[nodiscard]] const float* offsets(int panel) const {
        return offset + static_cast<long long>(panel) * columns * rows;
    }

    [[nodiscard]] float offset_at(int index) const {
        const float first = offset != nullptr ? offsets(air.panel)[index] : 0;
        return air.log_exposure +
               (air.blend != 0 ? first + air.blend * (offsets(air.next_panel)[index] - first) : first);
    }

    [[nodiscard]] float line_integral(int column, int row) const {
        const int index = row * columns + column;
        const float signal = static_cast<float>(pixels[index]) - (dark != nullptr ? dark[index] : 0);
        return offset_at(index) + (take_log ? -logf(signal) : signal);
    }

    /// Interpolates between the nearest usable pixels to the left, right, top and bottom.
    [[nodiscard]] float repaired(int column, int row) const {
        constexpr float opaque = 11.09F;  // One count in 65,536.
        float sum = 0;
        float weights = 0;
        for (int direction = 0; direction < 4; ++direction) {
            const int sign = direction % 2 * 2 - 1;
            for (int distance = 1; distance <= repair_reach_px; ++distance) {
                const int x = column + (direction < 2 ? sign * distance : 0);
                const int y = row + (direction < 2 ? 0 : sign * distance);
                if (!within(x, columns) || !within(y, rows)) {
                    break;
                }
                if (const float value = line_integral(x, y); is_usable(value)) {
                    sum += value / static_cast<float>(distance);
                    weights += 1 / static_cast<float>(distance);
                    break;
                }
            }
        }
        if (weights > 0) {
            return sum / weights;
        }
        return take_log ? opaque : 0;
    }
};

struct LineIntegralShape {
    int columns;
    int rows;
    int take_log;
    int has_dark;
    int has_offset;
    int has_views;
};

}  // namespace conetrack
