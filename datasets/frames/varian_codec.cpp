#include "datasets/frames/varian_codec.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>
#include <vector>

#include "core/error.h"
#include "core/numbers.h"

namespace conetrack {
namespace {

constexpr int codes_a_byte = 4;
constexpr std::size_t word = sizeof(std::int32_t);

/// How the four differences of one byte of codes are laid out.
struct Group {
    std::array<std::uint8_t, codes_a_byte> offsets;
    std::array<std::uint8_t, codes_a_byte> unused_bits;
    std::uint32_t bytes;
};

constexpr auto groups = [] {
    std::array<Group, 256> table{};
    for (unsigned codes = 0; codes < table.size(); ++codes) {
        Group& group = table.at(codes);
        for (unsigned k = 0; k < codes_a_byte; ++k) {
            const unsigned length = 1U << std::min(codes >> (2 * k) & 3U, 2U);
            group.offsets.at(k) = group.bytes;
            group.unused_bits.at(k) = 32 - 8 * length;
            group.bytes += length;
        }
    }
    return table;
}();

/// Pixels that are stored as they are.
std::size_t plain_pixels(PanelSize size) {
    return std::min(size.pixels(), static_cast<std::size_t>(size.columns) + 1);
}

bool has_invalid_code(std::span<const std::byte> codes, std::size_t count) {
    std::byte threes{};
    for (const std::byte four : codes.first(count / codes_a_byte)) {
        threes |= four & four >> 1;
    }
    const std::byte last = codes[count / codes_a_byte] & static_cast<std::byte>((1U << (count % codes_a_byte * 2)) - 1);
    return ((threes | (last & last >> 1)) & std::byte{0x55}) != std::byte{};
}

}  // namespace

void VarianStream::check(const BinaryFile& file) const {
    file.check_holds(codes_at, code_bytes);
    file.check_holds(differences_at, difference_bytes);
    const std::size_t plain = plain_pixels(size);
    // HND rounds the table's length down, which leaves the last pixels of an odd width with code 0.
    if (code_bytes < (size.pixels() - plain) / codes_a_byte || difference_bytes < size.pixels() + 3 * plain) {
        throw FileError(file.path(), "is cut short or damaged: it holds too few bytes for its pixels");
    }
}

void VarianStream::decode(const BinaryFile& file, std::span<float> pixels) const {
    check(file);
    const std::size_t plain = plain_pixels(size);
    const std::size_t coded = size.pixels() - plain;
    const std::size_t stream_bytes = std::min(difference_bytes, word * size.pixels());
    const std::vector codes =
        file.bytes(codes_at, std::min(code_bytes, divide_up<std::size_t>(coded, codes_a_byte)), 1);
    const std::vector stream = file.bytes(differences_at, stream_bytes, word * (codes_a_byte + 1));
    if (has_invalid_code(codes, coded)) {
        throw FileError(file.path(), "is damaged: its compressed pixels have an invalid code");
    }

    // The step from the pixel above is a running sum of the differences. Unsigned sums wrap as the writer's did.
    std::vector<std::uint32_t> steps(size.columns + 2 * codes_a_byte);
    std::vector<std::uint32_t> row(plain);
    std::memcpy(row.data(), stream.data(), word * plain);
    const auto columns = static_cast<std::size_t>(size.columns);
    std::uint32_t step = row.back() - row.front();
    steps[0] = step;
    std::size_t ready = 1;
    std::size_t place = word * plain;
    const std::byte* next_codes = codes.data();
    for (int y = 0; y < size.rows; ++y) {
        if (y > 0) {
            for (; ready < columns && place <= stream_bytes; ready += codes_a_byte) {
                const Group& group = groups[std::to_integer<unsigned>(*next_codes++)];
                for (int k = 0; k < codes_a_byte; ++k) {
                    std::int32_t bits = 0;
                    std::memcpy(&bits, stream.data() + place + group.offsets[k], word);
                    step += bits << group.unused_bits[k] >> group.unused_bits[k];
                    steps[ready + k] = step;
                }
                place += group.bytes;
            }
            if (ready < columns) {
                throw FileError(file.path(), "is cut short or damaged: its compressed pixels end too soon");
            }
            std::transform(row.begin(), row.begin() + size.columns, steps.begin(), row.begin(), std::plus());
            ready -= columns;
            std::memmove(steps.data(), steps.data() + columns, word * ready);
        }
        std::transform(row.begin(), row.begin() + size.columns, pixels.begin() + std::ptrdiff_t{y} * size.columns,
                       [](std::uint32_t bits) { return static_cast<float>(static_cast<std::int32_t>(bits)); });
    }
    if (const std::size_t used = coded % codes_a_byte; used != 0) {
        const Group& last = groups.at(std::to_integer<unsigned>(next_codes[-1]));
        place -= last.bytes - last.offsets.at(used);
    }
    if (place > stream_bytes) {
        throw FileError(file.path(), "is cut short or damaged: its compressed pixels end too soon");
    }
}

}  // namespace conetrack
