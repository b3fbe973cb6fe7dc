#include "datasets/xml_file.h"

#include <fmt/format.h>

#include <deque>
#include <utility>

#include "core/error.h"
#include "datasets/file_names.h"
#include "datasets/text_file.h"

namespace conetrack {

XmlFile::XmlFile(std::filesystem::path file) : file_(std::move(file)) {
    const pugi::xml_parse_result result = document_.load_file(file_.c_str());
    if (result.status == pugi::status_file_not_found || result.status == pugi::status_io_error) {
        throw FileError(file_, "cannot be opened as a file");
    }
    if (!result) {
        throw FileError(
            file_, fmt::format("is not complete XML: {} at byte {}", lower_case(result.description()), result.offset));
    }
}

bool XmlFile::is_named(pugi::xml_node element, std::string_view name) {
    const std::string own = element.name();
    return lower_case(own.substr(own.find(':') + 1)) == lower_case(std::string(name));
}

pugi::xml_node XmlFile::find(pugi::xml_node parent, std::string_view name) {
    for (std::deque waiting{parent}; !waiting.empty(); waiting.pop_front()) {
        for (const pugi::xml_node child : waiting.front().children()) {
            if (is_named(child, name)) {
                return child;
            }
            waiting.push_back(child);
        }
    }
    return {};
}

std::string XmlFile::text(pugi::xml_node parent, std::string_view name) {
    return trimmed(find(parent, name).text().get());
}

double XmlFile::number(pugi::xml_node parent, std::string_view name, std::optional<double> preset) const {
    const std::string value = text(parent, name);
    return value.empty() && preset ? *preset : number_in(file_, fmt::format("<{}>", name), value);
}

}  // namespace conetrack
