#pragma once

#include <cstdint>
#include <string_view>

namespace conetrack {

inline constexpr int max_panel_side = 16384;
inline constexpr int max_views = 200000;
inline constexpr int max_grid_side = 16384;

/// Throws LimitError unless the panel and the number of views are within the limits above.
void check_scan_size(std::int64_t columns, std::int64_t rows, std::int64_t views);

/// Throws LimitError, naming `purpose`, if `bytes` cannot fit in the machine's memory.
void check_host_memory(double bytes, std::string_view purpose);

}  // namespace conetrack
