#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace conetrack {

/// Compiled kernels on disk, shared by any number of threads and processes.
/// A damaged entry is a miss and an unwritable folder stores nothing: neither is an error.
class KernelCache {
public:
    /// An empty folder turns the cache off.
    explicit KernelCache(std::filesystem::path folder, std::uintmax_t limit_bytes = 256U << 20U);

    [[nodiscard]] std::optional<std::string> find(const std::string& key) const;

    /// Then removes the entries that were used longest ago, until the rest are within the limit.
    void store(const std::string& key, std::string_view image) const;

private:
    [[nodiscard]] std::filesystem::path file_of(const std::string& key) const;
    void trim() const;

    std::filesystem::path folder_;
    std::uintmax_t limit_bytes_;
};

}  // namespace conetrack
