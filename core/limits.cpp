#include "core/limits.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>

#include "core/error.h"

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

std::size_t host_memory_bytes() {
    const auto physical = static_cast<std::size_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
    std::size_t group_limit = 0;
    return std::ifstream("/sys/fs/cgroup/memory.max") >> group_limit ? std::min(physical, group_limit) : physical;
}

void check_host_memory(double bytes, std::string_view purpose) {
    const auto available = static_cast<double>(host_memory_bytes());
    if (bytes > available) {
        throw LimitError(fmt::format("{} needs {:.1f} GB of memory, but this machine has {:.1f} GB", purpose,
                                     bytes / 1e9, available / 1e9));
    }
}

}  // namespace conetrack
