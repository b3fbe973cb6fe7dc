#include "core/memory.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>
#include <fstream>
#include <limits>
#include <regex>

#include "core/error.h"

namespace conetrack {

namespace fs = std::filesystem;

namespace {

constexpr std::size_t unlimited = std::numeric_limits<std::size_t>::max();

/// The number after `key` at the start of a line.
std::size_t number_after(const fs::path& file, std::string_view key, std::size_t otherwise) {
    std::ifstream stream(file);
    for (std::string line; std::getline(stream, line);) {
        if (line.starts_with(key)) {
            const std::size_t start = std::min(line.find_first_not_of(' ', key.size()), line.size());
            std::from_chars(line.data() + start, line.data() + line.size(), otherwise);
            break;
        }
    }
    return otherwise;
}

struct GroupFiles {
    const char* mount;
    const char* limit;
    const char* usage;
    const char* stat_prefix;
};

constexpr GroupFiles version_1{"sys/fs/cgroup/memory", "memory.limit_in_bytes", "memory.usage_in_bytes", "total_"};
constexpr GroupFiles version_2{"sys/fs/cgroup", "memory.max", "memory.current", ""};

/// A limit may be set on any ancestor of the group.
void apply_limits(HostMemory& memory, const fs::path& root, const GroupFiles& files, fs::path group) {
    for (bool is_top = false; !is_top; is_top = group.empty(), group = group.parent_path()) {
        const fs::path folder = root / files.mount / group;
        const std::size_t limit = number_after(folder / files.limit, "", unlimited);
        if (limit > memory.total_bytes) {
            continue;
        }
        std::size_t used = number_after(folder / files.usage, "", 0);
        for (const char* cache : {"active_file ", "inactive_file "}) {
            used -= std::min(used, number_after(folder / "memory.stat", files.stat_prefix + std::string(cache), 0));
        }
        memory.total_bytes = limit;
        memory.free_bytes = std::min(memory.free_bytes, limit - std::min(limit, used));
    }
}

}  // namespace

HostMemory HostMemory::read(const fs::path& root) {
    const auto stated = [&](const char* key) {
        return 1024 * number_after(root / "proc/meminfo", key, unlimited / 2048);
    };
    HostMemory memory{.total_bytes = stated("MemTotal:"), .free_bytes = stated("MemAvailable:")};
    std::ifstream groups(root / "proc/self/cgroup");
    for (std::string line; std::getline(groups, line);) {
        const fs::path group = line.substr(line.find('/') + 1);
        if (line.starts_with("0::/")) {
            apply_limits(memory, root, version_2, group);
        } else if (line.find(":memory:/") != std::string::npos) {
            apply_limits(memory, root, version_1, group);
        }
    }
    return memory;
}

std::size_t parse_memory(const std::string& text) {
    std::smatch parts;
    const std::regex form(R"(\s*(\d{1,9}(?:\.\d{1,9})?) ?([KMGT])(i?)B?\s*)", std::regex::icase);
    double bytes = 0;
    if (std::regex_match(text, parts, form)) {
        const std::string number = parts[1];
        std::from_chars(number.data(), number.data() + number.size(), bytes);
        const auto unit = std::string_view("KMGT").find(static_cast<char>(std::toupper(*parts[2].first)));
        bytes *= std::pow(parts[3].length() != 0 ? 1024 : 1000, unit + 1);
    }
    if (bytes < 1) {
        throw SettingError(fmt::format("--memory takes a size with its unit, such as 300M or 1.5G, not '{}'", text));
    }
    return static_cast<std::size_t>(std::min(bytes, 1e18));
}

std::string memory_text(double bytes) {
    return bytes <= 999e6 ? fmt::format("{:.0f} MB", std::ceil(bytes / 1e6))
                          : fmt::format("{:.1f} GB", std::ceil(bytes / 1e8) / 10);
}

}  // namespace conetrack
