#pragma once

#include <cstddef>
#include <filesystem>
#include <span>

namespace conetrack {

/// Writes `header` and `body` as one gzip stream, compressed on the threads of the current oneTBB arena.
/// Returns false, with errno set, if the file could not be written.
bool write_gzip(const std::filesystem::path& file, std::span<const std::byte> header, std::span<const std::byte> body);

}  // namespace conetrack
