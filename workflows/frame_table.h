#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

namespace conetrack {

/// The columns of one target's track or of a signal, with the rows in the order of any `frame` column.
/// Throws FileError.
std::map<std::string, std::vector<double>> read_frame_table(const std::filesystem::path& file);

/// Throws FileError unless there is a frame for each view.
void check_frame_count(const std::filesystem::path& file, std::size_t frames, int views);

/// Differs once the file has been written again.
std::string time_written(const std::filesystem::path& file);

}  // namespace conetrack
