#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "core/image.h"
#include "kernels/cpu/simd_target.h"
#include "kernels/line_integrals/line_integral_math.h"

namespace conetrack {

/// line integral = offset - ln(pixel - dark) for intensities, or offset + pixel for stored line integrals.
/// An empty array stands for zeros. A NaN offset marks a dead pixel.
struct PixelCalibration {
    bool take_log = false;
    std::vector<float> dark;
    std::vector<float> offset;     ///< One panel, or several among which `views` choose.
    std::vector<ViewAir> views{};  ///< Empty if all are alike.

    template <class Pixel>
    [[nodiscard]] RawView<Pixel> applied_to(const Pixel* pixels, PanelSize panel, int view) const {
        return {.pixels = pixels,
                .dark = dark.empty() ? nullptr : dark.data(),
                .offset = offset.empty() ? nullptr : offset.data(),
                .columns = panel.columns,
                .rows = panel.rows,
                .take_log = take_log,
                .air = views.empty() ? ViewAir() : views[view]};
    }
};

/// Converts one stored view on the CPU, and returns how many pixels had to be repaired.
std::size_t to_line_integrals(SimdTarget target, const PixelCalibration& calibration, const StackShape& shape, int view,
                              const void* pixels, std::span<float> line_integrals);

/// On the host. Throws FileError if the view is unusable.
Image read_line_integrals(const ProjectionSource& source, const PixelCalibration& calibration, int view);

}  // namespace conetrack
