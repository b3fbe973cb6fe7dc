// Varian's XIM, as TrueBeam, Halcyon and ProBeam write it.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <map>
#include <string>

#include "core/error.h"
#include "datasets/frames/frame.h"
#include "datasets/frames/varian_codec.h"

namespace conetrack {
namespace {

constexpr std::size_t word = sizeof(std::int32_t);

struct Header {
    std::array<char, 8> signature;
    std::int32_t version;
    std::int32_t columns;
    std::int32_t rows;
    std::int32_t pixel_bits;
    std::int32_t pixel_bytes;
    std::int32_t is_compressed;
};

struct Layout {
    PanelSize size;
    std::size_t pixel_bytes = 0;
    std::optional<VarianStream> stream{};
    std::size_t histogram_at = 0;
};

constexpr std::size_t plain_pixels_at = sizeof(Header) + word;

Layout read_layout(const BinaryFile& file) {
    const auto header = file.at<Header>(0);
    if (std::string_view(header.signature.data(), 6) != "VMS.XI") {
        throw FileError(file.path(), "is not a XIM image: it does not start with VMS.XI");
    }
    Layout layout{.size = frame_size(file, header.columns, header.rows),
                  .pixel_bytes = static_cast<std::size_t>(header.pixel_bytes)};
    if (layout.size.pixels() == 0) {
        return layout;
    }
    const std::size_t first_length = file.at<std::uint32_t>(sizeof(Header));
    layout.histogram_at = plain_pixels_at + first_length;
    if (header.is_compressed != 0) {
        layout.stream = {.size = layout.size,
                         .codes_at = plain_pixels_at,
                         .code_bytes = first_length,
                         .differences_at = layout.histogram_at + word,
                         .difference_bytes = file.at<std::uint32_t>(layout.histogram_at)};
        layout.stream->check(file);
        layout.histogram_at += 2 * word + layout.stream->difference_bytes;
    } else if ((header.pixel_bytes != 1 && header.pixel_bytes != 2 && header.pixel_bytes != 4) ||
               first_length != layout.size.pixels() * layout.pixel_bytes) {
        throw FileError(file.path(), "is damaged: the length of its pixels does not fit their number and size");
    }
    file.check_holds(layout.histogram_at, 0);
    return layout;
}

/// Those that are finite numbers.
std::map<std::string, double> read_properties(const BinaryFile& file, std::size_t histogram_at) {
    const std::size_t start = histogram_at + word + word * file.at<std::uint32_t>(histogram_at);
    file.check_holds(start, word);
    const std::vector bytes = file.bytes(start, file.size() - start);
    std::size_t place = 0;
    const auto take = [&](std::size_t count) {
        file.check_holds(start + place, count);
        place += count;
        return reinterpret_cast<const char*>(bytes.data()) + place - count;
    };
    const auto next = [&]<class Value>(Value value) {
        std::memcpy(&value, take(sizeof(value)), sizeof(value));
        return value;
    };
    enum Type : std::uint8_t { integer = 0, real = 1, text = 2, reals = 4, integers = 5 };
    std::map<std::string, double> numbers;
    for (auto left = next(std::uint32_t{}); left > 0; --left) {
        const std::size_t length = next(std::uint32_t{});
        const std::string name(take(length), length);
        if (const auto type = next(std::uint32_t{}); type == integer) {
            numbers[name] = next(std::int32_t{});
        } else if (type == real) {
            numbers[name] = next(double{});
        } else if (type == text || type == reals || type == integers) {
            take(next(std::uint32_t{}));
        } else {
            throw FileError(file.path(), fmt::format("is damaged: it has a property of unknown type {}", type));
        }
    }
    std::erase_if(numbers, [](const auto& property) { return !std::isfinite(property.second); });
    return numbers;
}

template <class Stored>
void read_plain(const BinaryFile& file, std::span<float> pixels) {
    std::vector<Stored> stored(pixels.size());
    file.read(plain_pixels_at, std::as_writable_bytes(std::span(stored)));
    std::ranges::transform(stored, pixels.begin(), [](Stored value) { return static_cast<float>(value); });
}

}  // namespace

Frame read_xim_header(const BinaryFile& file) {
    const Layout layout = read_layout(file);
    if (layout.size.pixels() == 0 ||
        (layout.stream ? file.is_zero(layout.stream->differences_at, layout.stream->difference_bytes)
                       : file.is_zero(plain_pixels_at, layout.size.pixels() * layout.pixel_bytes))) {
        return {.file = file.path()};
    }
    const auto properties = read_properties(file, layout.histogram_at);
    const auto value = [&](const char* name, double scale = 1, double start = 0) {
        const auto found = properties.find(name);
        return found == properties.end() ? std::nullopt : std::optional(start + scale * found->second);
    };
    constexpr double mm_a_cm = 10;
    const auto width = value("PixelWidth", mm_a_cm);
    const auto height = value("PixelHeight", mm_a_cm);
    // Varian's scale has 180 at the top and runs against IEC's. The kV source is 90 past the gantry.
    const auto source_deg = value("KVSourceRtn", -1, 180);
    return {.file = file.path(),
            .size = layout.size,
            .gantry_deg = source_deg ? source_deg : value("GantryRtn", -1, 90),
            .pitch_mm =
                width > 0 && height > 0 ? std::optional(Vector2(width.value_or(0), height.value_or(0))) : std::nullopt,
            .lateral_mm = value("KVDetectorLat", mm_a_cm),
            .longitudinal_mm = value("KVDetectorLng", mm_a_cm),
            .exposure = value("KVNormChamber").value_or(0),
            .kilovolts = value("KVKiloVolts").value_or(0)};
}

void read_xim_pixels(const BinaryFile& file, PanelSize size, std::span<float> intensities) {
    const Layout layout = read_layout(file);
    check_same_size(file.path(), layout.size, size);
    // An intensity is never negative, so a short pixel's top bit is part of its value.
    if (layout.stream) {
        layout.stream->decode(file, intensities);
    } else if (layout.pixel_bytes == 1) {
        read_plain<std::uint8_t>(file, intensities);
    } else if (layout.pixel_bytes == 2) {
        read_plain<std::uint16_t>(file, intensities);
    } else {
        read_plain<std::int32_t>(file, intensities);
    }
}

}  // namespace conetrack
