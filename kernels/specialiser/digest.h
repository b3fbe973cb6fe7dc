#pragma once

#include <string>
#include <string_view>

namespace conetrack {

inline constexpr std::size_t digest_length = 32;

/// A 128-bit hash in hexadecimal, for file names and checksums.
std::string digest(std::string_view bytes);

}  // namespace conetrack
