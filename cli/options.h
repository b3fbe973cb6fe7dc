#pragma once

#include <fmt/ranges.h>

#include <CLI/CLI.hpp>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "workflows/settings.h"

namespace conetrack {

/// Makes an option of each setting that it visits.
class OptionAdder {
public:
    explicit OptionAdder(CLI::App& command) : command_(&command) {}

    void group(std::string_view title) { group_ = title; }

    void operator()(const SettingInfo& info, bool& flag) {
        command_->add_flag(spelling(info), flag, std::string(info.help))->group(group_);
    }

    template <class Value>
    void operator()(const SettingInfo& info, Value& value) {
        const std::string help = info.choices.empty() ? std::string(info.help)
                                                      : fmt::format("{}: {}", info.help, fmt::join(info.choices, ", "));
        CLI::Option* option = command_->add_option(spelling(info), value, help)->group(group_);
        if constexpr (is_list<Value>) {
            option->delimiter(',')->allow_extra_args(false);
        }
        const std::string preset = shown(value);
        option->option_text(preset.empty() ? std::string(info.unit) : fmt::format("{} [{}]", info.unit, preset));
    }

private:
    template <class Value>
    static constexpr bool is_list =
        std::is_same_v<Value, std::vector<int>> || std::is_same_v<Value, std::vector<double>>;

    template <class Value>
    static std::string shown(const Value& value) {
        if constexpr (is_list<Value>) {
            return fmt::to_string(fmt::join(value, ","));
        } else if constexpr (std::is_arithmetic_v<Value> || std::is_same_v<Value, std::string>) {
            return value == Value{} ? "" : fmt::to_string(value);
        } else {
            return {};
        }
    }

    static std::string spelling(const SettingInfo& info) {
        if (info.is_positional()) {
            return std::string(info.name);
        }
        return fmt::format("{}--{}", info.name == "output" ? "-o," : "", info.name);
    }

    CLI::App* command_;
    std::string group_;
};

template <class Settings>
void add_settings(CLI::App& command, Settings& settings) {
    OptionAdder adder(command);
    Settings::visit(settings, adder);
}

}  // namespace conetrack
