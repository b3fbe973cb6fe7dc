#pragma once

#include "kernels/row_filter/row_filter_math.h"
#include "kernels/sheets/sheet_math.h"

namespace conetrack {

/// Takes one stored view to a panel parallel to planes of voxels. Forms are over that panel's (column, row).
struct RebinnedView {
    int slot;  ///< Its place among the results.
    IndexSpan columns;
    Homography stored_from_rebinned;
    int column_samples;  ///< A pixel is the mean of this many cubic samples.
    int row_samples;
    float margin_x;  ///< A pixel's centre must be this far inside the stored image's outermost ones.
    float margin_y;
    LinearForm along_mm;   ///< The ray from one plane to the next: towards the axis,
    LinearForm across_mm;  ///< anticlockwise from that,
    LinearForm up_mm;      ///< and along the axis.
    float lowest_slope;    ///< Rays that rise or fall more than these leave the volume through its ends.
    float highest_slope;
};

struct RebinningRule {
    int stored_columns;
    int stored_rows;
    int columns;
    int rows;
    Redundancy redundancy;
    float inverse_voxel_mm;
    float fading;         ///< Weights fall as exp(-fading * line integral).
    int takes_integrals;  ///< Otherwise the stored values are sums over planes already.

    struct Pixel {
        float sum;  ///< The line integral, divided by the ray's length from plane to plane.
        float weight;
    };

    /// Whether the pixel's ray was measured, and stays within the volume's height.
    [[nodiscard]] bool is_usable(const RebinnedView& view, float column, float row) const {
        const Homography& map = view.stored_from_rebinned;
        const float scale = 1 / map.w.at(column, row);
        const float x = map.x.at(column, row) * scale;
        const float y = map.y.at(column, row) * scale;
        const float slope = view.up_mm.at(column, row) / view.along_mm.at(column, row);
        const float room_x = lesser(x, static_cast<float>(stored_columns - 1) - x) - view.margin_x;
        const float room_y = lesser(y, static_cast<float>(stored_rows - 1) - y) - view.margin_y;
        return lesser(lesser(room_x, room_y), lesser(slope - view.lowest_slope, view.highest_slope - slope)) >= 0;
    }

    /// The factor of a pixel's weight that lets an offset panel's short side fade out, which would otherwise leave a
    /// ring.
    [[nodiscard]] float share(const RebinnedView& view, float column) const {
        return redundancy.kind == Redundancy::Kind::offset_panel
                   ? 2 * redundancy.weight(0, atan2f(view.across_mm.at(column, 0), view.along_mm.at(column, 0)))
                   : 1;
    }

    [[nodiscard]] static float length_mm(const RebinnedView& view, float column, float row) {
        const float along = view.along_mm.at(column, row);
        const float across = view.across_mm.at(column, row);
        const float up = view.up_mm.at(column, row);
        return sqrtf(along * along + across * across + up * up);
    }

    /// Oblique rays are longer and closer together. With their length as weight, every direction counts alike.
    [[nodiscard]] Pixel pixel(float mean, float length, float share) const {
        return {.sum = takes_integrals != 0 ? mean / length : mean, .weight = share * length * inverse_voxel_mm};
    }
};

/// Where sample `index` of `count` lies in its pixel.
inline float sample_offset(int index, int count) {
    return (static_cast<float>(index) + 0.5F) / static_cast<float>(count) - 0.5F;
}

}  // namespace conetrack
