#include "kernels/line_integrals/line_integrals.h"

#include <cstdint>

namespace conetrack {

Image read_line_integrals(const ProjectionSource& source, const PixelCalibration& calibration, int view) {
    const StackShape shape = source.shape();
    Eigen::ArrayX<std::uint8_t> raw(shape.view_bytes());
    source.read_view(view, std::as_writable_bytes(std::span(raw.data(), raw.size())));
    Image image(shape.panel.rows, shape.panel.columns);
    source.check_usable(
        view, to_line_integrals(fastest_simd_target(), calibration, shape, view, raw.data(), pixels_of(image)));
    return image;
}

}  // namespace conetrack
