#pragma once

#include <cstddef>

#include "core/numbers.h"

namespace conetrack {

constexpr int line_floats = 16;

/// An odd number of cache lines spreads neighbouring columns over all cache sets.
inline std::ptrdiff_t column_stride(int rows) {
    return std::ptrdiff_t{divide_up(rows, line_floats) / 2 * 2 + 1} * line_floats;
}

}  // namespace conetrack
