#include "core/limits.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/error.h"
#include "core/memory.h"

namespace conetrack {

void check_scan_size(std::int64_t columns, std::int64_t rows, std::int64_t views) {
    if (std::min(columns, rows) < 1 || std::max(columns, rows) > max_panel_side) {
        throw LimitError(fmt::format("images of {} x {} pixels are outside the limits of 1 to {} pixels a side",
                                     columns, rows, max_panel_side));
    }
    if (views < 1 || views > max_views) {
        throw LimitError(fmt::format("{} views are outside the limits of 1 to {}", views, max_views));
    }
}

void check_host_memory(double bytes, std::string_view purpose) {
    // Read once: that takes several files, and some callers come here for every frame.
    static const auto total = static_cast<double>(HostMemory::read().total_bytes);
    if (bytes > total) {
        throw LimitError(fmt::format("{} needs {} of memory, but this machine has {}", purpose, memory_text(bytes),
                                     memory_text(total)));
    }
}

}  // namespace conetrack
