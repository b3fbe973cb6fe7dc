#pragma once

#include <algorithm>
#include <cctype>
#include <filesystem>
#include <initializer_list>
#include <string>
#include <string_view>

namespace conetrack {

inline std::string lower_case(std::string text) {
    std::ranges::transform(text, text.begin(),
                           [](unsigned char letter) { return static_cast<char>(std::tolower(letter)); });
    return text;
}

/// `endings` are in lower case; the name may be in any.
inline bool has_ending(const std::filesystem::path& file, std::initializer_list<std::string_view> endings) {
    const std::string name = lower_case(file.filename());
    return std::ranges::any_of(endings, [&](std::string_view ending) { return name.ends_with(ending); });
}

}  // namespace conetrack
