#pragma once

#include <filesystem>
#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

namespace conetrack {

/// The images of a folder whose names differ only in their numbers.
struct ImageSeries {
    std::vector<std::filesystem::path> files;  ///< In the order of those numbers, padded or not.
    std::vector<std::filesystem::path> left_out{};
    std::string irregularity{};     ///< Names a number that is missing or repeated, if one is.
    std::vector<double> numbers{};  ///< The first that changes from name to name, if any does.
};

/// The largest series of TIFF, PNG or a scanner's own frames, which is empty if the folder has none. If any names are
/// `prefix` and a number, it is those. Throws FileError if two are of a similar size.
ImageSeries find_image_series(const std::filesystem::path& folder, const std::string& prefix = {});

/// Whether the name is one that flats and darks are commonly given.
bool is_named_like_calibration(const std::filesystem::path& file);

/// The folder's files by name, without hidden ones. An empty path is the working folder.
std::vector<std::filesystem::path> list_files(const std::filesystem::path& folder);

/// Those with one of these lower-case endings.
std::vector<std::filesystem::path> list_files(const std::filesystem::path& folder,
                                              std::initializer_list<std::string_view> endings);

/// Files that may each be one image of a series, and files that may each hold a whole stack.
std::vector<std::filesystem::path> list_images(const std::filesystem::path& folder);
std::vector<std::filesystem::path> list_stacks(const std::filesystem::path& folder);

std::vector<std::filesystem::path> list_folders(const std::filesystem::path& folder);

/// The folder's file with this lower-case name in any case, or an empty path.
std::filesystem::path find_file(const std::filesystem::path& folder, std::string_view name);

/// The path itself, or the folder that a file lies in.
std::filesystem::path folder_of(const std::filesystem::path& path);

}  // namespace conetrack
