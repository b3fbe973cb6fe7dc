#pragma once

#include <cstddef>
#include <filesystem>
#include <string>

namespace conetrack {

/// The machine's, or less where a control group (a container, a batch job) limits this process.
struct HostMemory {
    std::size_t total_bytes;
    std::size_t free_bytes;  ///< With the caches that the system would give up.

    /// From proc/ and sys/ under `root`.
    static HostMemory read(const std::filesystem::path& root = "/");
};

/// Takes such as 300M, 1.5GB or 2GiB. Throws SettingError.
std::size_t parse_memory(const std::string& text);

/// Such as "312 MB", rounded up.
std::string memory_text(double bytes);

}  // namespace conetrack
