#include "datasets/number_table.h"

#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "core/error.h"
#include "datasets/file_names.h"
#include "datasets/text_file.h"

namespace conetrack {
namespace {

std::vector<std::string> cells_of(std::string_view line, char separator) {
    std::vector<std::string> cells(1);
    bool is_quoted = false;
    for (const char letter : line) {
        is_quoted = is_quoted != (letter == '"');
        if (letter == separator && !is_quoted) {
            cells.emplace_back();
        } else if (letter != '"' && letter != ' ') {
            cells.back() += letter;
        }
    }
    return cells;
}

double number_of(const std::filesystem::path& file, const std::string& cell, const std::string& column, int line) {
    const bool is_missing = cell.empty() || cell == "nan" || cell == "na" || cell == "#n/a";
    return is_missing ? std::numeric_limits<double>::quiet_NaN()
                      : number_in(file, fmt::format("{} on line {}", column, line), cell);
}

}  // namespace

std::map<std::string, std::vector<double>> read_number_table(const std::filesystem::path& file,
                                                             const std::set<std::string>& wanted) {
    std::vector<std::string> names;
    std::map<std::string, std::vector<double>> columns;
    char separator = ';';
    int number = 0;
    for (const std::string& line : read_lines(file)) {
        ++number;
        if (line.find_first_not_of(",;\t \"") == std::string::npos) {
            continue;
        }
        if (const auto first = line.find_first_of(",;\t"); names.empty() && first != std::string::npos) {
            separator = line[first];
        }
        const std::vector<std::string> cells = cells_of(lower_case(line), separator);
        if (names.empty()) {
            names = cells;
            if (const auto twice =
                    std::ranges::find_if(wanted, [&](const auto& name) { return std::ranges::count(names, name) > 1; });
                twice != wanted.end()) {
                throw FileError(file, fmt::format("has two columns called {}", *twice));
            }
            continue;
        }
        if (cells.size() != names.size()) {
            throw FileError(file, fmt::format("line {} has {} cells, but the header has {}; the header comes first, "
                                              "and between commas numbers need a decimal point",
                                              number, cells.size(), names.size()));
        }
        for (std::size_t index = 0; index < cells.size(); ++index) {
            if (wanted.contains(names[index])) {
                columns[names[index]].push_back(number_of(file, cells[index], names[index], number));
            }
        }
    }
    return columns;
}

}  // namespace conetrack
