#include "core/projection_source.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "core/error.h"

namespace conetrack {

void ProjectionSource::read_rows(int view, std::span<const RowRange> ranges, std::span<std::byte> pixels) const {
    const StackShape stored = shape();
    Eigen::ArrayX<std::uint8_t> whole(stored.view_bytes());
    const auto bytes = std::as_writable_bytes(std::span(whole.data(), whole.size()));
    read_view(view, bytes);
    ArraySource(stored.panel, stored.pixel_type, bytes).read_rows(0, ranges, pixels);
}

void ProjectionSource::check_usable(int view, std::size_t unusable_pixels) const {
    const std::size_t pixels = shape().panel.pixels();
    if (10 * unusable_pixels > 9 * pixels) {
        throw FileError(view_name(view),
                        fmt::format("{} of {} pixels are NaN, infinite, or intensities at or below the dark level",
                                    unusable_pixels, pixels));
    }
}

std::string ProjectionSource::view_name(int view) const {
    return fmt::format("view {}", view);
}

void ProjectionSource::read_as_float(int view, std::span<float> pixels) const {
    if (shape().pixel_type == PixelType::uint16) {
        // The counts are widened in place, from the upper half, since fresh memory costs more than the work.
        const auto stored = std::as_writable_bytes(pixels).last(pixels.size_bytes() / 2);
        read_view(view, stored);
        std::array<std::uint16_t, 1024> counts{};
        for (std::size_t first = 0; first < pixels.size(); first += counts.size()) {
            const std::size_t count = std::min(counts.size(), pixels.size() - first);
            std::memcpy(counts.data(), &stored[2 * first], 2 * count);
            std::copy_n(counts.begin(), count, &pixels[first]);
        }
    } else {
        read_view(view, std::as_writable_bytes(pixels));
    }
}

std::vector<float> ProjectionSource::read_as_float(int view) const {
    std::vector<float> values(shape().panel.pixels());
    read_as_float(view, values);
    return values;
}

ArraySource::ArraySource(PanelSize panel, std::span<const float> pixels)
    : ArraySource(panel, PixelType::float32, std::as_bytes(pixels)) {}

ArraySource::ArraySource(PanelSize panel, std::span<const std::uint16_t> pixels)
    : ArraySource(panel, PixelType::uint16, std::as_bytes(pixels)) {}

ArraySource::ArraySource(PanelSize panel, PixelType type, std::span<const std::byte> bytes)
    : shape_{.panel = panel, .pixel_type = type}, bytes_(bytes) {
    if (panel.columns < 1 || panel.rows < 1 || bytes.size() % shape_.view_bytes() != 0) {
        throw SettingError(
            fmt::format("the array is not a whole number of images of {} x {} pixels", panel.columns, panel.rows));
    }
    shape_.views = static_cast<int>(bytes.size() / shape_.view_bytes());
}

void ArraySource::read_view(int view, std::span<std::byte> pixels) const {
    std::ranges::copy(bytes_.subspan(view * shape_.view_bytes(), shape_.view_bytes()), pixels.begin());
}

void ArraySource::read_rows(int view, std::span<const RowRange> ranges, std::span<std::byte> pixels) const {
    auto next = pixels.begin();
    for (const auto [first, count] : ranges) {
        const std::size_t offset = view * shape_.view_bytes() + first * shape_.row_bytes();
        next = std::ranges::copy(bytes_.subspan(offset, count * shape_.row_bytes()), next).out;
    }
}

}  // namespace conetrack
