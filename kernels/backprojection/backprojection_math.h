#pragma once

#include "kernels/shared_math.h"

namespace conetrack {

/// Voxels nearer to the source than this share of the orbit's radius get nothing from that view.
constexpr float min_relative_depth = 0.05F;

/// Where a column of voxels (x, y) falls on an upright panel: in one panel column, at evenly spaced rows.
struct ColumnShadow {
    float column;
    float first_row;  ///< At z = 0.
    float row_step;
    float weight;  ///< FDK's inverse square of the relative depth.
};

/// A projection onto a panel whose columns are parallel to z, from voxel indices to pixel indices.
struct UprightView {
    float ux, uy, u0;  ///< column * depth
    float wx, wy, w0;  ///< depth, relative to the axis
    float vz, v0;      ///< (row - source_row) * depth
    float source_row;

    [[nodiscard]] float depth(float x, float y) const { return wx * x + (wy * y + w0); }

    [[nodiscard]] ColumnShadow shadow(float x, float y, float z, float inverse_depth) const {
        return {.column = (ux * x + (uy * y + u0)) * inverse_depth,
                .first_row = (vz * z + v0) * inverse_depth + source_row,
                .row_step = vz * inverse_depth,
                .weight = inverse_depth * inverse_depth};
    }
};

/// What one 32-bit word of a filtered panel on the GPU holds. Stored row j belongs to panel row j - 1.
enum class SampleLayout : unsigned char {
    float32,
    value_and_slope,  ///< Two halves: the sample, and the step to the next row. Two loads interpolate a voxel.
    mirrored,         ///< Two halves: the sample, and its mirror image about the middle row. For +z and -z at once.
};

/// Brings every filtered value of a batch, and the difference of any two, within half precision's range. As a power of
/// two, it rounds a value alike in every batch and slab.
inline float panel_scale(float peak_line_integral, float gain) {
    return ldexpf(1, ilogbf(30000 / greater(peak_line_integral * gain, 1e-24F)));
}

constexpr int max_batch_views = 64;

/// Passed by value, which puts it in constant memory whatever the length of the scan.
struct ViewBatch {
    UprightView views[max_batch_views];  // NOLINT(*-avoid-c-arrays): NVRTC has no std::array.
    int count;
    int first_layer;  ///< Tiles below this one along z are left out.
};

struct BackprojectionShape {
    int size_x;
    int size_y;
    int size_z;
    int stored_columns;
    int stored_rows;
    int patch_pitch;  ///< Words from one row of a patch in shared memory to the next.
    int patch_rows;
};

}  // namespace conetrack
