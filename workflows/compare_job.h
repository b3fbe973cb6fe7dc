#pragma once

#include <filesystem>

namespace conetrack {

/// Statistics of a volume minus a reference, in the files' own unit.
struct Comparison {
    double bias = 0;
    double rmse = 0;
    double largest = 0;
    double reference_rms = 0;
};

/// Throws FileError unless the two have the same grid and only finite values.
Comparison compare_volumes(const std::filesystem::path& volume_file, const std::filesystem::path& reference_file);

}  // namespace conetrack
