#pragma once

#include <filesystem>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "kernels/device.h"
#include "workflows/settings.h"

namespace conetrack {

using Json = nlohmann::ordered_json;

/// Collects the settings that have a value, with paths made absolute.
class SettingsWriter {
public:
    explicit SettingsWriter(bool with_paths) : with_paths_(with_paths) {}

    void group(std::string_view /*title*/) const {}

    template <class Value>
    void operator()(const SettingInfo& info, const Value& value) {
        if (!std::is_arithmetic_v<Value> && value == Value{}) {
            return;
        }
        if constexpr (std::is_same_v<Value, std::filesystem::path>) {
            if (with_paths_) {
                settings_[info.name] = std::filesystem::absolute(value).string();
            }
        } else {
            settings_[info.name] = value;
        }
    }

    [[nodiscard]] const Json& values() const { return settings_; }

    /// `record` says how the result came about. Reading ignores it.
    [[nodiscard]] std::string text(std::string_view command, const Json& record) const;

private:
    bool with_paths_;
    Json settings_ = Json::object();
};

/// Fills in the settings that a file names. Relative paths start at that file's folder.
class SettingsReader {
public:
    SettingsReader(std::filesystem::path file, std::string_view command);

    /// From no file. A mistake is then a SettingError.
    explicit SettingsReader(Json values) : settings_(std::move(values)) {}

    void group(std::string_view /*title*/) const {}

    template <class Value>
    void operator()(const SettingInfo& info, Value& value) {
        const auto found = settings_.find(info.name);
        if (found == settings_.end()) {
            return;
        }
        if (!found->is_null() && !assign(*found, value)) {
            refuse(info, *found);
        }
        settings_.erase(found);
    }

    /// Throws FileError if the file has a setting that nothing asked for.
    void check_all_used() const;

private:
    static bool assign(const Json& json, bool& value);
    static bool assign(const Json& json, int& value);
    static bool assign(const Json& json, double& value);
    static bool assign(const Json& json, std::optional<double>& value) { return assign(json, value.emplace()); }
    static bool assign(const Json& json, std::string& value);
    bool assign(const Json& json, std::filesystem::path& value) const;

    /// One number stands for a list of one.
    template <class Number>
    static bool assign(const Json& json, std::vector<Number>& values) {
        values.clear();
        return !json.is_object() && std::all_of(json.begin(), json.end(),
                                                [&](const Json& item) { return assign(item, values.emplace_back()); });
    }

    [[noreturn]] void refuse(const SettingInfo& info, const Json& found) const;
    [[noreturn]] void fail(const std::string& cause) const;

    std::filesystem::path file_;
    Json settings_;
};

template <class Settings>
std::string settings_text(const Settings& settings, const Json& record) {
    SettingsWriter writer(true);
    Settings::visit(settings, writer);
    return writer.text(Settings::command, record);
}

template <class Settings>
std::string settings_without_paths(const Settings& settings) {
    SettingsWriter writer(false);
    Settings::visit(settings, writer);
    return writer.text(Settings::command, Json::object());
}

/// The version and the device, then `details`, then the inputs.
Json common_record(const Device& device, const std::vector<std::filesystem::path>& inputs,
                   const Json& details = Json::object());

inline std::filesystem::path record_file(std::filesystem::path output) {
    return output.concat(".json");
}

/// Empty if the file is not a settings file.
std::string settings_command(const std::filesystem::path& file);

template <class Settings>
Settings read_settings(SettingsReader reader) {
    Settings settings;
    Settings::visit(settings, reader);
    reader.check_all_used();
    return settings;
}

template <class Settings>
Settings read_settings(const std::filesystem::path& file) {
    return read_settings<Settings>(SettingsReader(file, Settings::command));
}

}  // namespace conetrack
