#pragma once

#include <Eigen/Core>

#include "core/image.h"

// Wherever these reach past an image, its edge pixels repeat.

namespace conetrack {

/// A part of a frame, in working pixels that each average `bin` x `bin` of the frame's.
struct Region {
    Eigen::Vector2i corner_px = Eigen::Vector2i::Zero();
    int bin = 1;
    PanelSize size;

    /// The one whose centre is nearest to `centre_px`.
    static Region around(const Vector2& centre_px, int bin, PanelSize size);

    [[nodiscard]] Vector2 frame_px(const Vector2& working_px) const {
        return corner_px.cast<double>() + bin * working_px + Vector2::Constant((bin - 1) / 2.0);
    }

    /// Pixels that are not finite count as 0.
    [[nodiscard]] Image cut_from(const Image& frame) const;
};

/// The block at (x, y), which may lie partly or wholly outside.
Image extended_block(const Image& image, int x, int y, PanelSize size);

/// The block at a fractional corner, by cubic interpolation. Bilinear blur would pass for motion when layers are
/// separated, and overstate a small breath by a fifth.
Image sampled_block(const Image& image, const Vector2& corner, PanelSize size);

Image blurred(const Image& image, double sigma_px);

/// A difference of Gaussians.
Image band_passed(Image image, double fine_px, double coarse_px);

/// The same into memory that is kept. Returns its sum of squares.
double band_pass(const Image& image, double fine_px, double coarse_px, Image& result);

/// -ln of the intensities, which makes attenuation additive and a change of exposure a constant.
Image attenuation_of(Image intensities);

Image transmission_of(Image attenuation);

/// Pearson's coefficient, or 0 if either image is flat.
double correlation(const Image& a, const Image& b);

inline bool contains(PanelSize size, const Vector2& px) {
    return px.minCoeff() >= 0 && px.x() <= size.columns - 1 && px.y() <= size.rows - 1;
}

}  // namespace conetrack
