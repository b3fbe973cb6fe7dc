#include "datasets/number_table.h"

#include <fmt/format.h>

#include <charconv>
#include <limits>
#include <regex>

#include "core/error.h"
#include "datasets/file_names.h"
#include "datasets/text_file.h"

namespace conetrack {

std::map<std::string, std::vector<double>> read_number_table(const std::filesystem::path& file) {
    const std::regex separator("[,;\t]");
    const std::regex padding("[ \"]");
    std::vector<std::string> names;
    std::map<std::string, std::vector<double>> columns;
    int number = 0;
    for (std::string& line : read_lines(file)) {
        ++number;
        line = lower_case(std::regex_replace(line, padding, "")) + ',';
        if (line.find_first_not_of(",;\t") == std::string::npos) {
            continue;
        }
        const std::vector<std::string> cells(std::sregex_token_iterator(line.begin(), line.end(), separator, -1),
                                             std::sregex_token_iterator());
        if (names.empty()) {
            names = cells;
            continue;
        }
        if (cells.size() != names.size()) {
            throw FileError(file, fmt::format("line {} has {} cells, but the header has {}; the header comes first, "
                                              "and numbers need a decimal point",
                                              number, cells.size(), names.size()));
        }
        for (std::size_t index = 0; index < cells.size(); ++index) {
            const char* const end = cells[index].data() + cells[index].size();
            double value = 0;
            const auto [stop, failure] = std::from_chars(cells[index].data(), end, value);
            columns[names[index]].push_back(
                failure == std::errc() && stop == end ? value : std::numeric_limits<double>::quiet_NaN());
        }
    }
    return columns;
}

}  // namespace conetrack
