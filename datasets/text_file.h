#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace conetrack {

/// The lines of a file in UTF-8, or in the Unicode form that its byte order mark names. Throws FileError.
std::vector<std::string> read_lines(const std::filesystem::path& file);

/// Without spaces and quotation marks at its ends.
std::string trimmed(std::string_view text);

/// A finite number with a decimal point or comma, and nothing else.
std::optional<double> parse_number(std::string_view text);

/// As `parse_number`. Throws FileError, which calls the value `name`.
double number_in(const std::filesystem::path& file, std::string_view name, std::string_view text);

}  // namespace conetrack
