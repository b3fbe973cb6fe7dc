#include "tracking/texture.h"

#include <algorithm>
#include <cmath>

#include "core/numbers.h"
#include "kernels/image/image_simd.h"
#include "kernels/line_integrals/line_integral_math.h"
#include "tracking/image_ops.h"

namespace conetrack {

void Texture::read(const ProjectionSource& frames, int frame, Band band, const Image& mask) {
    read_image(frames, frame, stored_);
    Image kept = mask;
    if (frames.shape().pixel_type == PixelType::float32 && !is_usable(stored_.abs().sum())) {
        kept = (stored_.abs() < largest_line_integral)
                   .select(mask.size() > 0 ? mask : Image::Ones(stored_.rows(), stored_.cols()), 0);
    }
    if (kept.size() > 0) {
        // What is left out takes the level of its surroundings, so that its outline is no feature.
        stored_ = (kept > 0).select(stored_, 0);
        const Image level = blurred(stored_, band.coarse_px) / blurred(kept, band.coarse_px).max(1e-9F);
        stored_ = (kept > 0).select(stored_, level);
    }
    double variance = band_pass(stored_, band.fine_px, band.coarse_px, pixels_) / static_cast<double>(pixels_.size());
    if (kept.size() > 0) {
        pixels_ *= kept;
        variance = pixels_.square().sum() / std::max(kept.sum(), 1.0F);
    }
    to_unit_contrast(fastest_simd_target(), static_cast<float>(std::max(variance, 1e-30)), 5, pixels_of(pixels_));
}

// Taking the autocorrelation as a Gaussian, from its value at one pixel along each axis.
double Texture::grain_area() const {
    double steps_x = 0;
    double steps_y = 0;
    double squares = 1e-30;
    const Eigen::Index width = pixels_.cols() - 1;
    for (Eigen::Index row = 0; row + 1 < pixels_.rows(); row += 1 + pixels_.rows() / 64) {
        const auto line = pixels_.row(row).head(width);
        steps_x += (line - pixels_.row(row).tail(width)).square().sum();
        steps_y += (line - pixels_.row(row + 1).head(width)).square().sum();
        squares += 2 * line.square().sum();
    }
    const auto variance = [&](double steps) { return -0.5 / std::log(std::clamp(1 - steps / squares, 0.2, 0.999)); };
    return pi * std::sqrt(variance(steps_x) * variance(steps_y));
}

// Particles have far more contrast at a pixel's scale than at several, and anatomy has less.
double suitable_smoothing_px(const Image& frame) {
    constexpr int widest = 192;
    const PanelSize whole = size_of(frame);
    const Image middle =
        Region::around(whole.centre_px(), 1,
                       {.columns = std::min(whole.columns, widest), .rows = std::min(whole.rows, widest)})
            .cut_from(frame);
    const double softness =
        band_passed(middle, 3, 6).matrix().norm() / (band_passed(middle, 0.5, 1).matrix().norm() + 1e-30);
    return std::round(10 * std::lerp(0.4, 1.5, std::clamp(2 * softness - 1, 0.0, 1.0))) / 10;
}

}  // namespace conetrack
