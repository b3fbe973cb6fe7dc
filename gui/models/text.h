#pragma once

#include <fmt/format.h>

#include <QString>
#include <filesystem>
#include <string_view>

#include "workflows/settings.h"

namespace conetrack {

inline QString qt(std::string_view text) {
    return QString::fromUtf8(text);
}

inline QString path_text(const std::filesystem::path& path) {
    return qt(path.native());
}

template <class... Arguments>
QString formatted(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
    return qt(fmt::format(format, std::forward<Arguments>(arguments)...));
}

/// A setting's name, as the window writes it.
QString label_of(std::string_view name);

/// Such as "mm". Empty for a count or a choice.
QString unit_of(const SettingInfo& info);
QString help_of(const SettingInfo& info);

/// A library's message as a sentence, with labels in place of options.
QString in_plain_words(const QString& message);

QString bytes_text(double bytes);

}  // namespace conetrack
