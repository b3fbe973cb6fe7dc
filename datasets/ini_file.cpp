#include "datasets/ini_file.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "core/error.h"
#include "datasets/file_names.h"
#include "datasets/text_file.h"

namespace conetrack {
namespace {

std::string folded(std::string_view name) {
    std::string key = lower_case(trimmed(name));
    std::erase(key, ' ');
    return key;
}

}  // namespace

IniSection::IniSection(std::filesystem::path file, std::string_view section) : file_(std::move(file)) {
    bool is_within = false;
    for (const std::string& padded : read_lines(file_)) {
        const std::string line = trimmed(padded);
        if (line.starts_with('[')) {
            is_within = folded(line.substr(1, line.find(']') - 1)) == folded(section);
        } else if (const std::size_t sign = line.find('='); is_within && sign != std::string::npos) {
            values_[folded(line.substr(0, sign))].push_back(trimmed(line.substr(sign + 1)));
        }
    }
}

bool IniSection::has(std::string_view key) const {
    return values_.contains(folded(key));
}

std::string IniSection::text(std::string_view key) const {
    if (!has(key)) {
        return {};
    }
    const std::vector<std::string>& values = values_.at(folded(key));
    if (std::ranges::count(values, values.front()) != std::ssize(values)) {
        throw FileError(file_, fmt::format("gives {} more than once, with different values", key));
    }
    return values.front();
}

double IniSection::number(std::string_view key, std::optional<double> preset) const {
    const std::string value = text(key);
    return value.empty() && preset ? *preset : number_in(file_, key, value);
}

}  // namespace conetrack
