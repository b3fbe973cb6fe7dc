#pragma once

#include "core/image.h"

namespace conetrack {

/// A frame as a WindowMatcher takes it: band-passed, with a contrast of 1, and with its brightest spots dimmed so that
/// they do not outweigh the rest (Shavit et al. 2007). It keeps its memory from frame to frame.
class Texture {
public:
    struct Band {
        double fine_px;
        double coarse_px;
    };

    /// Pixels that are not finite, or 0 in a mask that is not empty, become 0.
    void read(const ProjectionSource& frames, int frame, Band band, const Image& mask);

    [[nodiscard]] const Image& pixels() const { return pixels_; }

    /// The area, in pixels, that counts as one independent sample in a correlation.
    [[nodiscard]] double grain_area() const;

private:
    Image stored_;
    Image pixels_;
};

/// Enough to keep noise from drowning soft texture, and little for fine particles.
double suitable_smoothing_px(const Image& frame);

}  // namespace conetrack
