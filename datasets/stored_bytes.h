#pragma once

#include <cstddef>
#include <filesystem>
#include <span>

namespace conetrack {

/// Fills `bytes` from `offset` on in a plain or gzipped file. Throws FileError if the file ends first or is damaged.
void read_stored_bytes(const std::filesystem::path& file, std::size_t offset, std::span<std::byte> bytes);

}  // namespace conetrack
