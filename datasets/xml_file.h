#pragma once

#include <filesystem>
#include <optional>
#include <pugixml.hpp>
#include <string>
#include <string_view>

namespace conetrack {

/// Names match in any letter case, and with any namespace prefix.
class XmlFile {
public:
    /// Throws FileError unless the file is XML.
    explicit XmlFile(std::filesystem::path file);

    [[nodiscard]] const std::filesystem::path& path() const { return file_; }
    [[nodiscard]] pugi::xml_node root() const { return document_.document_element(); }

    static bool is_named(pugi::xml_node element, std::string_view name);

    /// Of the shallowest such element below `parent`. Empty if there is none.
    static std::string text(pugi::xml_node parent, std::string_view name);
    static pugi::xml_node find(pugi::xml_node parent, std::string_view name);

    /// Throws FileError if it is not a number, or is absent and has no preset.
    [[nodiscard]] double number(pugi::xml_node parent, std::string_view name, std::optional<double> preset = {}) const;

private:
    std::filesystem::path file_;
    pugi::xml_document document_;
};

}  // namespace conetrack
