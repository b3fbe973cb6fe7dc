#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace conetrack {

/// One section of a scanner's log. Keys match in any letter case. Such logs repeat keys and hold free text, which
/// libraries for INI files refuse.
class IniSection {
public:
    IniSection(std::filesystem::path file, std::string_view section);

    [[nodiscard]] const std::filesystem::path& path() const { return file_; }
    [[nodiscard]] bool has(std::string_view key) const;

    /// Empty if it is absent. Throws FileError if it is given twice with different values.
    [[nodiscard]] std::string text(std::string_view key) const;

    /// Throws FileError if it is not a number, or is absent and has no preset.
    [[nodiscard]] double number(std::string_view key, std::optional<double> preset = {}) const;

private:
    std::filesystem::path file_;
    std::map<std::string, std::vector<std::string>> values_;
};

}  // namespace conetrack
