#pragma once

#include "kernels/bands_math.h"
#include "kernels/shared_math.h"

namespace conetrack {

/// An image in memory, seen so that its rows lie across the rotation axis and rise along it.
struct OrientedImage {
    const float* first_pixel;
    int column_stride;
    int row_stride;
    int columns;
    int rows;

    /// `columns` and `rows` are those of the result.
    static constexpr OrientedImage of(const float* stored, int columns, int rows, bool transposed, bool flipped) {
        const int row_stride = transposed ? 1 : columns;
        return {.first_pixel = stored + (flipped ? (rows - 1) * row_stride : 0),
                .column_stride = transposed ? rows : 1,
                .row_stride = flipped ? -row_stride : row_stride,
                .columns = columns,
                .rows = rows};
    }

    [[nodiscard]] const float* address(int column, int row) const {
        const int offset = column * column_stride + row * row_stride;
        return first_pixel + offset;
    }
    [[nodiscard]] float at(int column, int row) const { return *address(column, row); }
    [[nodiscard]] float nearest(int column, int row) const {
        return at(clamped(column, 0, columns - 1), clamped(row, 0, rows - 1));
    }
};

/// a * column + b * row + c.
struct LinearForm {
    float a;
    float b;
    float c;

    [[nodiscard]] float at(float column, float row) const { return a * column + b * row + c; }
};

/// Takes a pixel of the upright panel to (x / w, y / w) on the real one.
struct Homography {
    LinearForm x;
    LinearForm y;
    LinearForm w;

    /// For images that start at these rows of the two panels.
    [[nodiscard]] Homography from_rows(int upright_row, int real_row) const {
        const auto down = static_cast<float>(upright_row);
        const auto up = static_cast<float>(real_row);
        return {.x = {x.a, x.b, x.at(0, down)},
                .y = {y.a - up * w.a, y.b - up * w.b, y.at(0, down) - up * w.at(0, down)},
                .w = {w.a, w.b, w.at(0, down)}};
    }
};

/// Catmull-Rom weights of the taps at -1, 0, 1 and 2, as cubics in the fraction t: {t^3, t^2, t, 1}.
struct Cubic {
    float t3;
    float t2;
    float t1;
    float t0;

    [[nodiscard]] float at(float t) const { return ((t3 * t + t2) * t + t1) * t + t0; }
};

constexpr Cubic catmull_rom(int tap) {
    switch (tap) {
        case -1:
            return {.t3 = -0.5F, .t2 = 1, .t1 = -0.5F, .t0 = 0};
        case 0:
            return {.t3 = 1.5F, .t2 = -2.5F, .t1 = 0, .t0 = 1};
        case 1:
            return {.t3 = -1.5F, .t2 = 2, .t1 = 0.5F, .t0 = 0};
        default:
            return {.t3 = 0.5F, .t2 = -0.5F, .t1 = 0, .t0 = 0};
    }
}

/// The most by which cubic resampling can raise an image's largest magnitude.
constexpr float resampling_gain = 1.5625F;

/// The point must be within the image's outermost pixels.
inline float cubic_at(const OrientedImage& image, float x, float y) {
    const auto left = static_cast<int>(x);
    const auto top = static_cast<int>(y);
    float sum = 0;
    for (int j = -1; j <= 2; ++j) {
        float line = 0;
        for (int i = -1; i <= 2; ++i) {
            line += catmull_rom(i).at(x - static_cast<float>(left)) * image.nearest(left + i, top + j);
        }
        sum += catmull_rom(j).at(y - static_cast<float>(top)) * line;
    }
    return sum;
}

/// Cubic, because a bilinear step here would add to the blur of the backprojector's own.
inline float resampled(const OrientedImage& image, const Homography& map, float c, float r) {
    const float scale = 1 / map.w.at(c, r);
    return cubic_at(image, fminf(fmaxf(map.x.at(c, r) * scale, 0), static_cast<float>(image.columns - 1)),
                    fminf(fmaxf(map.y.at(c, r) * scale, 0), static_cast<float>(image.rows - 1)));
}

constexpr float quarter_turn_rad = 1.57079633F;

/// Rises from 0 to 1 as sin^2 while `position` goes from 0 to `width`.
inline float feathered(float position, float width) {
    if (position >= width) {
        return 1;
    }
    const float sine = position > 0 ? sinf(quarter_turn_rad * position / width) : 0;
    return sine * sine;
}

/// Shares each line among the views that measure it, so that its weights sum to 1.
struct Redundancy {
    enum class Kind : unsigned char { full, short_scan, offset_panel };

    Kind kind;
    float arc_rad;         ///< Short scan: the arc covered.
    float short_side_rad;  ///< Offset panel: the fan angle of the nearer edge.
    float feather_rad;     ///< Offset panel: the width of the transition at that edge.
    float long_side;       ///< Offset panel: the sign of the fan angles on the longer side.

    /// Both angles are anticlockwise: the source's from the start of the arc, the ray's from the central ray.
    [[nodiscard]] float weight(float orbit_rad, float fan_rad) const {
        if (kind == Kind::short_scan) {  // Parker (1982), for any arc past 180 degrees.
            const float surplus = arc_rad - 2 * quarter_turn_rad;
            return feathered(orbit_rad, surplus - 2 * fan_rad) * feathered(arc_rad - orbit_rad, surplus + 2 * fan_rad);
        }
        if (kind == Kind::offset_panel) {  // Wang (2002) when the feather spans the whole overlap.
            const float outward = fan_rad * long_side;
            return 0.5F * (feathered(short_side_rad + outward, feather_rad) + 1 -
                           feathered(short_side_rad - outward, feather_rad));
        }
        return 0.5F;
    }
};

/// One view's upright panel, measured from the foot of the perpendicular from the source.
struct ViewWeights {
    Homography real_from_upright;
    float first_across_mm;  ///< Column 0, anticlockwise as seen from the source.
    float column_step_mm;
    float first_height_mm;  ///< Row 0.
    float row_step_mm;
    float distance_mm;
    float central_across;  ///< The unit vector from the source to the axis: its part along the panel,
    float central_depth;   ///< and along the panel's normal.
    float axis_column;
    float orbit_rad;
    float scale;  ///< The view's share of the orbit, times FDK's constants.

    [[nodiscard]] float across_mm(int column) const {
        return first_across_mm + static_cast<float>(column) * column_step_mm;
    }
    [[nodiscard]] float height_mm(int row) const { return first_height_mm + static_cast<float>(row) * row_step_mm; }

    [[nodiscard]] float fan_rad(int column) const {
        const float across = across_mm(column);
        return atan2f(across * central_depth - distance_mm * central_across, along_central_mm(column));
    }
    [[nodiscard]] float along_central_mm(int column) const {
        return across_mm(column) * central_across + distance_mm * central_depth;
    }
};

/// The part of a pixel's weight that its column decides.
struct ColumnWeight {
    float numerator;
    float reach_squared_mm2;

    static ColumnWeight of(const ViewWeights& view, const Redundancy& redundancy, int column) {
        const float fan_rad = redundancy.kind == Redundancy::Kind::full ? 0 : view.fan_rad(column);
        const float across = view.across_mm(column);
        return {.numerator = view.scale * redundancy.weight(view.orbit_rad, fan_rad) * view.along_central_mm(column),
                .reach_squared_mm2 = across * across + view.distance_mm * view.distance_mm};
    }

    [[nodiscard]] float at(float height_mm) const {
        return numerator * inverse_root(reach_squared_mm2 + height_mm * height_mm);
    }
};

/// Continues a row past the panel's edge as the shadow of a uniform cylinder about the axis, which passes through
/// the row's values at the axis and at that edge. A row that ends in air gains nothing.
struct EdgeFade {
    float edge_px;  ///< From the axis.
    float length_px;

    static EdgeFade of(const OrientedImage& image, float axis_column, int row, int edge_column) {
        const int inward = edge_column == 0 ? 1 : -1;
        float at_edge = 0;
        float at_axis = 0;
        for (int k = 0; k < 3; ++k) {
            at_edge += image.nearest(edge_column + k * inward, row);
            at_axis += image.nearest(static_cast<int>(axis_column) + k - 1, row);
        }
        const float ratio = at_axis > 0 ? clamped(at_edge / at_axis, 0.0F, 0.99F) : 0;
        const float edge_px = fabsf(static_cast<float>(edge_column) - axis_column);
        const auto width = static_cast<float>(image.columns);
        return {.edge_px = edge_px,
                .length_px = clamped(edge_px / sqrtf(1 - ratio * ratio) - edge_px, width / 32, width / 2)};
    }

    /// The share of the edge's value at `beyond_px` outside it.
    [[nodiscard]] float at(float beyond_px) const {
        const float squared = beyond_px * (2 * edge_px + beyond_px) / (length_px * (2 * edge_px + length_px));
        return sqrtf(greater(1 - squared, 0.0F));
    }
};

struct RowFilterShape {
    int columns;
    Bands read;
    Bands filtered;
    int transposed;
    int flipped;
    int resample;
    int extend;
    int fft_length;
    int first_column;
    int filtered_columns;
    int stored_columns;
    int stored_rows;
};

}  // namespace conetrack
