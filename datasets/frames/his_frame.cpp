// The HIS files of PerkinElmer's panels, as Elekta's XVI writes them.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <vector>

#include "core/error.h"
#include "datasets/frames/frame.h"

namespace conetrack {
namespace {

constexpr double panel_mm = 409.6;

struct Layout {
    PanelSize stored;
    std::size_t pixels_at = 0;

    explicit Layout(const BinaryFile& file) {
        enum Field : std::uint8_t {
            id = 0,
            length = 1,
            extra = 5,
            left = 6,
            top = 7,
            right = 8,
            bottom = 9,
            frames = 10,
            type = 16
        };
        const auto header = file.at<std::array<std::uint16_t, 34>>(0);
        if (header[id] != 0x7000 || header[length] != sizeof(header)) {
            throw FileError(file.path(), "is not a HIS image: it does not start as one");
        }
        if (header[frames] == 0) {
            return;
        }
        if (header[type] != 4 || header[frames] != 1) {
            throw FileError(file.path(),
                            fmt::format("has {} frames of sample type {}; one of type 4 (16 bits) is needed",
                                        header[frames], header[type]));
        }
        stored = frame_size(file, header[bottom] - header[top] + 1, header[right] - header[left] + 1);
        pixels_at = sizeof(header) + header[extra];
        file.check_holds(pixels_at, stored.pixels() * sizeof(std::uint16_t));
    }

    /// The panel's outermost pixels do not respond as the others do.
    [[nodiscard]] int rim() const { return std::min(std::min(stored.columns, stored.rows) / 128, 4); }
    [[nodiscard]] PanelSize kept() const {
        return {.columns = stored.columns - 2 * rim(), .rows = stored.rows - 2 * rim()};
    }
};

}  // namespace

Frame read_his_header(const BinaryFile& file) {
    const Layout layout(file);
    return {.file = file.path(),
            .size = layout.kept(),
            .pitch_mm = Vector2::Constant(panel_mm / std::max({layout.stored.columns, layout.stored.rows, 1}))};
}

void read_his_pixels(const BinaryFile& file, PanelSize size, std::span<std::uint16_t> intensities) {
    const Layout layout(file);
    check_same_size(file.path(), layout.kept(), size);
    std::vector<std::uint16_t> values(layout.stored.pixels());
    file.read(layout.pixels_at, std::as_writable_bytes(std::span(values)));
    for (std::ptrdiff_t row = 0; row < size.rows; ++row) {
        const auto first = values.begin() + (row + layout.rim()) * layout.stored.columns + layout.rim();
        // Values rise with attenuation. The highest marks a dead pixel, as an intensity of 0 does.
        std::transform(first, first + size.columns, intensities.begin() + row * size.columns, [](std::uint16_t value) {
            return static_cast<std::uint16_t>(value == 0xFFFF ? 0 : std::min(0x10000 - value, 0xFFFF));
        });
    }
}

}  // namespace conetrack
