#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace conetrack {

/// The TIFF or PNG files of a folder whose names differ only in their numbers.
struct ImageSeries {
    std::vector<std::filesystem::path> files;  ///< In the order of those numbers, padded or not.
    std::vector<std::filesystem::path> left_out;
    std::string irregularity;  ///< Names a number that is missing or repeated, if one is.
};

/// The folder's largest series, which is empty if it has no images. Throws FileError if two are of a similar size.
ImageSeries find_image_series(const std::filesystem::path& folder);

/// The folder's files by name, without hidden ones.
std::vector<std::filesystem::path> list_files(const std::filesystem::path& folder);

}  // namespace conetrack
