#pragma once

#include <filesystem>
#include <map>
#include <set>
#include <string>
#include <vector>

namespace conetrack {

/// Those of the wanted columns that a table has, by their names in lower case. Cells are separated by commas,
/// semicolons or tabs, as in the header. One that is empty, NaN or NA gives NaN. Throws FileError for other text, and
/// for a row of another length than the header.
std::map<std::string, std::vector<double>> read_number_table(const std::filesystem::path& file,
                                                             const std::set<std::string>& wanted);

}  // namespace conetrack
