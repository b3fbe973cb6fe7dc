#include "workflows/settings_file.h"

#include <fmt/format.h>

#include <cmath>
#include <fstream>
#include <limits>

#include "core/error.h"

namespace conetrack {
namespace {

constexpr int format_version = 1;

template <class Value>
bool assign_if(bool fits, const Json& json, Value& value) {
    if (fits) {
        value = json.get<Value>();
    }
    return fits;
}

}  // namespace

std::string SettingsWriter::text(std::string_view command, const Json& record) const {
    const Json file{{"format", "conetrack-settings"},
                    {"version", format_version},
                    {"command", command},
                    {"settings", settings_},
                    {"record", record}};
    return file.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

Json common_record(const Device& device, const std::vector<std::filesystem::path>& inputs, const Json& details) {
    Json record{{"conetrack", CONETRACK_VERSION},
                {"device", fmt::format("{} ({})", device.info().name, device.info().description)}};
    record.update(details);
    Json& files = record["inputs"] = Json::array();
    for (const std::filesystem::path& file : inputs) {
        files.push_back(
            {{"path", std::filesystem::absolute(file).string()}, {"bytes", std::filesystem::file_size(file)}});
    }
    return record;
}

std::string settings_command(const std::filesystem::path& file) {
    const Json json = Json::parse(std::ifstream(file), nullptr, false, true);
    const Json command = json.is_object() ? json.value("command", Json()) : Json();
    return command.is_string() ? command.get<std::string>() : "";
}

SettingsReader::SettingsReader(std::filesystem::path file, std::string_view command) : file_(std::move(file)) {
    std::ifstream stream(file_);
    if (!stream || !std::filesystem::is_regular_file(file_)) {
        throw FileError(file_, "cannot be opened as a file");
    }
    try {
        const Json json = Json::parse(stream, nullptr, true, true);
        if (!json.is_object() || json.value("command", "") != command || !json.value("settings", Json()).is_object()) {
            throw FileError(file_, fmt::format("is not a settings file of `conetrack {}`", command));
        }
        if (const Json version = json.value("version", Json()); version != format_version) {
            throw FileError(file_, fmt::format("has format version {}, and this release reads version {}",
                                               version.dump(), format_version));
        }
        settings_ = json.at("settings");
    } catch (const Json::exception& error) {
        throw FileError(file_, fmt::format("is not valid JSON ({})", error.what()));
    }
}

void SettingsReader::check_all_used() const {
    if (!settings_.empty()) {
        fail(fmt::format("{} an unknown setting, '{}'", file_.empty() ? "there is" : "has", settings_.begin().key()));
    }
}

bool SettingsReader::assign(const Json& json, bool& value) {
    return assign_if(json.is_boolean(), json, value);
}
bool SettingsReader::assign(const Json& json, double& value) {
    return assign_if(json.is_number(), json, value);
}
bool SettingsReader::assign(const Json& json, std::string& value) {
    return assign_if(json.is_string(), json, value);
}

bool SettingsReader::assign(const Json& json, int& value) {
    double number = 0;
    const bool whole =
        assign(json, number) && number == std::floor(number) && std::abs(number) <= std::numeric_limits<int>::max();
    return assign_if(whole, json, value);
}

bool SettingsReader::assign(const Json& json, std::filesystem::path& value) const {
    std::string text;
    if (!assign(json, text)) {
        return false;
    }
    value = text.empty() ? "" : file_.parent_path() / text;
    return true;
}

void SettingsReader::refuse(const SettingInfo& info, const Json& found) const {
    fail(fmt::format("the setting '{}' takes {}, not {}", info.name, info.unit.empty() ? "true or false" : info.unit,
                     found.dump()));
}

void SettingsReader::fail(const std::string& cause) const {
    if (file_.empty()) {
        throw SettingError(cause);
    }
    throw FileError(file_, cause);
}

}  // namespace conetrack
