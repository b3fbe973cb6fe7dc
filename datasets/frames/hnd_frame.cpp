// Varian's HND, as the On-Board Imager writes it.
#include <array>
#include <cmath>

#include "datasets/frames/frame.h"
#include "datasets/frames/varian_codec.h"

namespace conetrack {
namespace {

constexpr std::size_t size_at = 120;
constexpr std::size_t pitch_at = 352;
constexpr std::size_t angle_and_exposure_at = 432;
constexpr std::size_t header_bytes = 1024;

VarianStream stream_of(const BinaryFile& file) {
    const auto [columns, rows] = file.at<std::array<std::uint32_t, 2>>(size_at);
    const PanelSize size = frame_size(file, columns, rows);
    if (size.pixels() == 0) {
        return {};
    }
    const std::size_t code_bytes = (size.pixels() - size.columns) / 4;
    file.check_holds(header_bytes, code_bytes);
    const VarianStream stream{.size = size,
                              .codes_at = header_bytes,
                              .code_bytes = code_bytes,
                              .differences_at = header_bytes + code_bytes,
                              .difference_bytes = file.size() - header_bytes - code_bytes};
    stream.check(file);
    return stream;
}

}  // namespace

Frame read_hnd_header(const BinaryFile& file) {
    const VarianStream stream = stream_of(file);
    if (stream.size.pixels() == 0 || file.is_zero(stream.differences_at, stream.difference_bytes)) {
        return {.file = file.path()};
    }
    const auto [width, height] = file.at<std::array<double, 2>>(pitch_at);
    const auto [angle, exposure] = file.at<std::array<double, 2>>(angle_and_exposure_at);
    return {.file = file.path(),
            .size = stream.size,
            .gantry_deg = std::abs(angle) <= 720 ? std::optional(angle) : std::nullopt,
            .pitch_mm = width > 0 && height > 0 ? std::optional(Vector2(width, height)) : std::nullopt,
            .exposure = std::isfinite(exposure) ? exposure : 0};
}

void read_hnd_pixels(const BinaryFile& file, PanelSize size, std::span<float> intensities) {
    const VarianStream stream = stream_of(file);
    check_same_size(file.path(), stream.size, size);
    stream.decode(file, intensities);
}

}  // namespace conetrack
