#include "workflows/settings.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "core/error.h"

namespace conetrack {

void SettingChecker::operator()(const SettingInfo& info, double value) const {
    if (std::isnan(value) || value < info.lowest || value > info.highest) {
        throw SettingError(
            fmt::format("--{} must be from {:g} to {:g}, not {:g}", info.name, info.lowest, info.highest, value));
    }
}

void SettingChecker::operator()(const SettingInfo& info, const std::string& value) const {
    if (!value.empty() && !info.choices.empty() && std::ranges::find(info.choices, value) == info.choices.end()) {
        throw SettingError(
            fmt::format("--{} must be one of {}, not '{}'", info.name, fmt::join(info.choices, ", "), value));
    }
}

}  // namespace conetrack
