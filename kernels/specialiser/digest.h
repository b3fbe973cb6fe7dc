#pragma once

#include <string>
#include <string_view>

namespace conetrack {

/// A 128-bit hash in hexadecimal, for file names and checksums.
std::string digest(std::string_view bytes);

}  // namespace conetrack
