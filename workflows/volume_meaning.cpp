#include "workflows/volume_meaning.h"

#include <fstream>

#include "workflows/denoise_job.h"

namespace conetrack {

bool is_recorded_volume(const std::filesystem::path& file) {
    const std::string command = settings_command(record_file(file));
    return command == ReconSettings::command || command == DenoiseSettings::command;
}

VolumeMeaning VolumeMeaning::of(const std::filesystem::path& file, const Volume& volume) {
    if (!is_recorded_volume(file)) {
        return {.is_hu = holds_hounsfield_units(volume)};
    }
    try {
        const Json whole = Json::parse(std::ifstream(record_file(file)), nullptr, true, true);
        Json values = whole.at("settings");
        if (!values.contains("water") || values.value("find-water", false) || values.contains("water-at") ||
            values.contains("air-at")) {
            values.update(whole.value(Json::json_pointer("/record/used"), Json::object()));
        }
        VolumeMeaning meaning{.is_hu = values.value("hu", false) || is_directory(file),
                              .is_iec = values.value("frame", "") == "iec"};
        if (!meaning.is_hu && values.contains("water")) {
            meaning.scale = {.water = values.at("water"), .air = values.value("air-attenuation", 0.0)};
        }
        return meaning;
    } catch (const Json::exception& error) {
        throw FileError(record_file(file), std::string("is damaged: ") + error.what());
    }
}

Json VolumeMeaning::json() const {
    Json values{{"hu", is_hu}, {"frame", is_iec ? "iec" : "lps"}};
    if (scale) {
        values.update({{"water", scale->water}, {"air-attenuation", scale->air}});
    }
    return values;
}

}  // namespace conetrack
