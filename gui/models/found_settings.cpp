#include "gui/models/found_settings.h"

#include <algorithm>
#include <vector>

namespace conetrack {
namespace {

struct Search {
    std::vector<std::string_view> values;
    std::vector<std::string_view> switches;
};

const Search* search_for(std::string_view name) {
    static const std::vector<Search> searches{{{"axis-offset", "axis-tilt", "reverse"}, {"find-axis"}},
                                              {{"hardening"}, {"find-hardening"}},
                                              {{"scatter", "glare", "scatter-width"}, {"find-scatter"}},
                                              {{"water", "air-attenuation"}, {"find-water", "water-at", "air-at"}}};
    const auto found = std::ranges::find_if(
        searches, [&](const Search& search) { return std::ranges::count(search.values, name) > 0; });
    return found == searches.end() ? nullptr : &*found;
}

const SettingValue& value_named(const std::vector<Setting>& settings, std::string_view name) {
    return std::ranges::find(settings, name, [](const Setting& each) { return each.info.name; })->value;
}

}  // namespace

bool FoundSettings::take(const ReconSettings& asked, const ReconSettings& settled) {
    const bool found_any = !same_settings(asked, settled);
    const bool is_new = found_any || !asked_.empty();
    asked_ = found_any ? list_settings(asked) : std::vector<Setting>();
    settled_ = found_any ? list_settings(settled) : std::vector<Setting>();
    return is_new;
}

std::optional<SettingValue> FoundSettings::value(std::string_view name, const ReconSettings& present) const {
    const Search* const search = search_for(name);
    if (search == nullptr || asked_.empty()) {
        return std::nullopt;
    }
    const auto is_as_asked = [this, now = list_settings(present)](std::string_view each) {
        return value_named(now, each) == value_named(asked_, each);
    };
    const bool still_holds =
        std::ranges::all_of(search->values, is_as_asked) && std::ranges::all_of(search->switches, is_as_asked);
    return still_holds ? std::optional(value_named(settled_, name)) : std::nullopt;
}

Document::Changes FoundSettings::pinned(Document::Changes changes, const Document& document) {
    const Search* const search = changes.size() == 1 ? search_for(changes.front().first) : nullptr;
    if (search != nullptr) {
        for (const std::string_view name : search->values) {
            if (name != changes.front().first) {
                changes.emplace_back(name, document.value_in_use(name));
            }
        }
        for (const std::string_view name : search->switches) {
            changes.emplace_back(name, document.default_value(name));
        }
    }
    return changes;
}

}  // namespace conetrack
