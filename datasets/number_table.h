#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

namespace conetrack {

/// The columns of a table of numbers, by their names in lower case. Cells are separated by commas, semicolons or tabs.
/// One that is empty or not a plain number is NaN. Throws FileError, also for a row of another length than the header.
std::map<std::string, std::vector<double>> read_number_table(const std::filesystem::path& file);

}  // namespace conetrack
