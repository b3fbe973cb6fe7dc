#pragma once

#include <algorithm>
#include <string>
#include <string_view>
#include <type_traits>
#include <variant>
#include <vector>

#include "workflows/settings.h"

// Any job's settings as a list, for front ends that treat them all alike.

namespace conetrack {

using SettingValue = std::variant<bool, int, double, std::optional<double>, std::string, std::filesystem::path,
                                  std::vector<int>, std::vector<double>>;

struct Setting {
    SettingInfo info;
    SettingValue value;
};

template <class Action>
struct EachSetting : Action {
    void group(std::string_view /*title*/) const {}
};

template <class Settings>
std::vector<Setting> list_settings(const Settings& settings) {
    std::vector<Setting> list;
    const auto add = [&](const SettingInfo& info, const auto& value) {
        Setting& added = list.emplace_back();
        added.info = info;
        added.value = value;
    };
    const EachSetting<decltype(add)> visitor{add};
    Settings::visit(settings, visitor);
    return list;
}

/// `value` must have the setting's own type.
template <class Settings>
void assign_setting(Settings& settings, std::string_view name, const SettingValue& value) {
    const auto assign = [&](const SettingInfo& info, auto& own) {
        if (info.name == name) {
            own = std::get<std::remove_cvref_t<decltype(own)>>(value);
        }
    };
    const EachSetting<decltype(assign)> visitor{assign};
    Settings::visit(settings, visitor);
}

template <class Settings>
bool same_settings(const Settings& a, const Settings& b) {
    return std::ranges::equal(list_settings(a), list_settings(b), {}, &Setting::value, &Setting::value);
}

/// As it is typed after its option. Empty for a flag, and where there is no value.
std::string setting_text(const SettingValue& value);

/// For a POSIX shell, with the settings that differ from `defaults`.
std::string command_line(std::string_view command, const std::vector<Setting>& settings,
                         const std::vector<Setting>& defaults);

template <class Settings>
std::string command_line(const Settings& settings) {
    return command_line(Settings::command, list_settings(settings), list_settings(Settings()));
}

}  // namespace conetrack
