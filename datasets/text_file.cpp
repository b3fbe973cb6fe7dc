#include "datasets/text_file.h"

#include <fmt/format.h>
#include <unicode/ucnv.h>
#include <unicode/unistr.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <sstream>

#include "core/error.h"
#include "datasets/binary_file.h"

namespace conetrack {

std::vector<std::string> read_lines(const std::filesystem::path& file) {
    constexpr std::size_t most_bytes = 128U << 20U;
    const BinaryFile input(file);
    if (input.size() > most_bytes) {
        throw FileError(file, "is over 128 MiB, which is too large for a description of a scan");
    }
    std::string bytes(input.size(), '\0');
    input.read(0, std::as_writable_bytes(std::span(bytes)));
    const auto length = static_cast<std::int32_t>(bytes.size());
    std::int32_t mark = 0;
    UErrorCode status = U_ZERO_ERROR;
    const char* encoding = ucnv_detectUnicodeSignature(bytes.data(), length, &mark, &status);
    std::string text;
    icu::UnicodeString(bytes.data() + mark, length - mark, encoding)
        .findAndReplace(u"\r\n", u"\n")
        .findAndReplace(u"\r", u"\n")
        .toUTF8String(text);
    std::istringstream stream(text);
    std::vector<std::string> lines;
    for (std::string line; std::getline(stream, line);) {
        lines.push_back(line);
    }
    return lines;
}

std::string trimmed(std::string_view text) {
    constexpr std::string_view padding = " \t\r\n\"";
    text.remove_prefix(std::min(text.find_first_not_of(padding), text.size()));
    return std::string(text.substr(0, text.find_last_not_of(padding) + 1));
}

std::optional<double> parse_number(std::string_view text) {
    std::string digits = trimmed(text);
    std::ranges::replace(digits, ',', '.');
    const char* const end = digits.data() + digits.size();
    double value = 0;
    const auto [stop, failure] = std::from_chars(digits.data() + (digits.starts_with('+') ? 1 : 0), end, value);
    return failure == std::errc() && stop == end && std::isfinite(value) ? std::optional(value) : std::nullopt;
}

double number_in(const std::filesystem::path& file, std::string_view name, std::string_view text) {
    if (const auto value = parse_number(text)) {
        return *value;
    }
    throw FileError(file, trimmed(text).empty()
                              ? fmt::format("has no {}", name)
                              : fmt::format("{} should be a number such as 12.5, not '{:.40}'", name, trimmed(text)));
}

}  // namespace conetrack
