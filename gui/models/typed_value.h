#pragma once

#include <QString>

#include "workflows/settings_list.h"

namespace conetrack {

/// What a user typed for a setting. Nothing stands for `preset`, which also gives the type. Throws SettingError.
SettingValue typed_value(std::string_view name, const QString& text, const SettingValue& preset);

}  // namespace conetrack
