#pragma once

#include <vector>

#include "core/image.h"

namespace conetrack {

struct ShiftedFrame {
    const Image* image;
    Vector2 shift;
};

/// Frames as the sum of a layer that stands still, such as ribs, and one that moves with the target.
struct Layers {
    Image still;
    Image moving;  ///< At shift 0.

    /// By alternating least squares, from the present `still`. What could belong to either layer stays where it is.
    void fit(const std::vector<ShiftedFrame>& frames, int rounds);

    /// What the frames show of the moving layer, averaged.
    [[nodiscard]] Image moving_in(const std::vector<ShiftedFrame>& frames) const;

    [[nodiscard]] Image rendered(const Vector2& shift) const;
};

inline constexpr int most_phases = 8;

/// Groups frames by breathing phase: by their place along the main direction of motion, and whether they are going
/// out or coming back. Groups too small to average are left out.
std::vector<std::vector<ShiftedFrame>> group_by_phase(const std::vector<ShiftedFrame>& frames);

}  // namespace conetrack
