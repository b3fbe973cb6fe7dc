#include "workflows/settings_list.h"

#include <fmt/ranges.h>

#include <regex>

namespace conetrack {
namespace {

struct TextOf {
    std::string operator()(bool /*flag*/) const { return {}; }
    std::string operator()(const std::optional<double>& number) const { return number ? fmt::to_string(*number) : ""; }
    std::string operator()(const std::filesystem::path& path) const { return path; }

    template <class Number>
    std::string operator()(const std::vector<Number>& numbers) const {
        return fmt::to_string(fmt::join(numbers, ","));
    }

    template <class Value>
    std::string operator()(const Value& value) const {
        return fmt::to_string(value);
    }
};

std::string shell_word(const std::string& word) {
    return std::regex_match(word, std::regex("[-+,./:_0-9A-Za-z]+"))
               ? word
               : "'" + std::regex_replace(word, std::regex("'"), R"('\'')") + "'";
}

}  // namespace

std::string setting_text(const SettingValue& value) {
    return std::visit(TextOf(), value);
}

std::string command_line(std::string_view command, const std::vector<Setting>& settings,
                         const std::vector<Setting>& defaults) {
    std::string input;
    std::string options;
    for (std::size_t index = 0; index < settings.size(); ++index) {
        const auto& [info, value] = settings[index];
        const std::string text = setting_text(value);
        if (value == defaults[index].value) {
            continue;
        }
        if (info.is_positional()) {
            input = " " + shell_word(std::filesystem::absolute(text).string());
        } else if (std::holds_alternative<bool>(value)) {
            options += fmt::format(" --{}", info.name);
        } else if (!text.empty()) {
            options += fmt::format(" --{}={}", info.name, shell_word(text));
        }
    }
    return fmt::format("conetrack {}{}{}", command, input, options);
}

}  // namespace conetrack
