#pragma once

#include <optional>
#include <string_view>

#include "gui/models/document.h"

namespace conetrack {

/// The values that the last preparation of a scan found in its images.
class FoundSettings {
public:
    /// Returns whether anything is new.
    bool take(const ReconSettings& asked, const ReconSettings& settled);

    /// None unless the present settings still ask for this one to be found.
    [[nodiscard]] std::optional<SettingValue> value(std::string_view name, const ReconSettings& present) const;

    /// With the other values of the same search as they are in use, and with that search turned off.
    static Document::Changes pinned(Document::Changes changes, const Document& document);

private:
    std::vector<Setting> asked_;
    std::vector<Setting> settled_;
};

}  // namespace conetrack
