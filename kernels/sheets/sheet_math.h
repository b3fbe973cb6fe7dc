#pragma once

#include "kernels/shared_math.h"

// A distance-driven projector (De Man and Basu 2004) and its exact adjoint, for panels that are parallel to planes of
// voxels. Such a plane's shadow is the plane itself, scaled and shifted. So either direction is a sum of sheets, each
// averaged over a lattice of boxes: of planes into a view, or of views into a plane.

namespace conetrack {

/// Where output cell k lies in the input: from `start + k * step` for one step, with input cell a from a to a + 1.
struct BoxLattice {
    float start;
    float step;

    [[nodiscard]] float edge(float index) const { return start + index * step; }
    [[nodiscard]] BoxLattice inverse() const { return {.start = -start / step, .step = 1 / step}; }
};

struct SheetMap {
    BoxLattice across;
    BoxLattice up;
    float gain;
};

/// A view in voxel units, in which voxel k reaches from k to k + 1.
struct SheetView {
    int axis;  ///< The planes, and the panel, lie across x (0) or y (1).
    float source_plane;
    float source_across;
    float source_up;
    float inverse_distance;  ///< From the source to the panel, along that axis.
    BoxLattice across;       ///< The pixels' edges, from the source.
    BoxLattice up;
    IndexSpan columns;

    /// How much larger a pixel's shadow is on a plane than the pixel.
    [[nodiscard]] float scale_at(int plane) const {
        return (static_cast<float>(plane) + 0.5F - source_plane) * inverse_distance;
    }

    /// The weight of a voxel in a pixel is the share of the pixel that the voxel's shadow covers.
    [[nodiscard]] SheetMap map(int plane, bool adjoint) const {
        const float scale = scale_at(plane);
        const BoxLattice on_plane_across{.start = source_across + across.start * scale, .step = across.step * scale};
        const BoxLattice on_plane_up{.start = source_up + up.start * scale, .step = up.step * scale};
        if (adjoint) {
            return {.across = on_plane_across.inverse(), .up = on_plane_up.inverse(), .gain = 1};
        }
        return {.across = on_plane_across, .up = on_plane_up, .gain = 1 / (on_plane_across.step * on_plane_up.step)};
    }
};

/// The volume is stored as [y][x][z], and the views as [view][column][row].
struct SheetShape {
    int size_x;
    int size_y;
    int size_z;
    int columns;
    int rows;

    [[nodiscard]] constexpr int planes(int axis) const { return axis == 0 ? size_x : size_y; }
    [[nodiscard]] constexpr int plane_width(int axis) const { return planes(1 - axis); }
    [[nodiscard]] constexpr int plane_stride(int axis) const { return axis == 0 ? size_z : size_x * size_z; }
    [[nodiscard]] constexpr int line_stride(int axis) const { return plane_stride(1 - axis); }

    /// The spans of the planes across x come first, and then those across y.
    [[nodiscard]] constexpr int first_span(int axis) const { return axis == 0 ? 0 : size_x; }
};

}  // namespace conetrack
