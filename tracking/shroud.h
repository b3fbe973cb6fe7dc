#pragma once

#include <optional>
#include <vector>

#include "core/progress.h"
#include "core/projection_source.h"

namespace conetrack {

struct ShroudOptions {
    bool has_intensities = false;
    bool transposed = false;           ///< The head lies towards the first or last column, and not row.
    bool head_is_last = false;         ///< Of those rows or columns.
    std::optional<double> pixel_mm{};  ///< Along that way, at the patient.
};

struct ShroudMotion {
    std::vector<double> heights_px;  ///< Of what moves most clearly, towards the head. They are about 0 at exhale.

    /// The clearest patches' motion in step with the others, over the rest of it, as a ratio of powers.
    double clarity = 0;
};

/// The Amsterdam shroud (Zijp et al. 2004), taken over strips of each frame. The patches of those that move together
/// give the signal. Uses the current oneTBB arena.
ShroudMotion follow_shroud(const ProjectionSource& frames, const ShroudOptions& options, const Progress& progress = {});

}  // namespace conetrack
