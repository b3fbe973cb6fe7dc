#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace conetrack::html {

std::string escaped(std::string_view text);

/// Both columns are plain text.
std::string table(const std::vector<std::pair<std::string, std::string>>& rows);

struct Line {
    std::string name;
    std::vector<double> values;  ///< NaN breaks the line.
};

/// An SVG chart, shaded where `shaded` is set. Empty if no line has a value.
std::string chart(const std::vector<double>& x, std::string_view x_label, const std::vector<Line>& lines,
                  std::string_view y_label, const std::vector<bool>& shaded);

/// A whole page that needs no other file. `title` is plain text.
std::string page(std::string_view title, std::string_view body);

}  // namespace conetrack::html
