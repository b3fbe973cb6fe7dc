#include "workflows/html.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

namespace conetrack::html {
namespace {

constexpr double left_px = 56;
constexpr double right_px = 890;
constexpr double top_px = 26;
constexpr double bottom_px = 196;

/// Distinct under the common forms of colour blindness (Okabe and Ito).
constexpr std::array colours{"#0072b2", "#d55e00", "#009e73"};

struct Axis {
    double low;
    double high;
    double first_px;
    double last_px;

    [[nodiscard]] double px(double value) const {
        return first_px + (value - low) / (high - low) * (last_px - first_px);
    }

    /// At multiples of 1, 2 or 5 times a power of ten.
    [[nodiscard]] std::vector<double> ticks() const {
        double step = std::pow(10, std::floor(std::log10((high - low) / 3)));
        const double count = (high - low) / step;
        step *= count > 15 ? 5 : std::ceil(count / 7.5);
        std::vector<double> values;
        for (auto index = std::llround(std::ceil(low / step)); static_cast<double>(index) * step <= high; ++index) {
            values.push_back(static_cast<double>(index) * step);
        }
        return values;
    }
};

std::string frame(const Axis& across, const Axis& up) {
    std::string svg;
    for (const double value : up.ticks()) {
        svg += fmt::format(
            R"(<path d="M{} {:.1f}H{}" stroke="#8884"/><text x="{}" y="{:.1f}" text-anchor="end">{:g}</text>)", left_px,
            up.px(value), right_px, left_px - 6, up.px(value) + 4, value);
    }
    for (const double value : across.ticks()) {
        svg += fmt::format(R"(<text x="{:.1f}" y="{}" text-anchor="middle">{:g}</text>)", across.px(value),
                           bottom_px + 16, value);
    }
    return svg;
}

}  // namespace

std::string escaped(std::string_view text) {
    std::string result;
    for (const char letter : text) {
        result += std::string_view("<>&\"'").find(letter) != std::string_view::npos ? fmt::format("&#{};", int{letter})
                                                                                    : std::string(1, letter);
    }
    return result;
}

std::string table(const std::vector<std::pair<std::string, std::string>>& rows) {
    std::string text = "<table>\n";
    for (const auto& [name, value] : rows) {
        text += fmt::format("<tr><th>{}</th><td>{}</td></tr>\n", escaped(name), escaped(value));
    }
    return text + "</table>\n";
}

std::string chart(const std::vector<double>& x, std::string_view x_label, const std::vector<Line>& lines,
                  std::string_view y_label, const std::vector<bool>& shaded) {
    double low = std::numeric_limits<double>::infinity();
    double high = -low;
    for (const Line& line : lines) {
        for (const double value : line.values) {
            low = std::fmin(low, value);
            high = std::fmax(high, value);
        }
    }
    if (low > high) {
        return {};
    }
    const double room = 0.05 * (high - low) + 0.02;
    const Axis across{
        .low = x.front(), .high = std::max(x.back(), x.front() + 1e-3), .first_px = left_px, .last_px = right_px};
    const Axis up{.low = low - room, .high = high + room, .first_px = bottom_px, .last_px = top_px};
    std::string svg = R"(<svg class="chart" viewBox="0 0 900 232">)" + frame(across, up);
    for (auto first = std::ranges::find(shaded, true); first != shaded.end();) {
        const auto end = std::find(first, shaded.end(), false);
        const double from = across.px(x[first - shaded.begin()]);
        svg += fmt::format(R"(<rect x="{:.1f}" y="{}" width="{:.1f}" height="{}" fill="#c003"/>)", from - 1, top_px,
                           across.px(x[end - shaded.begin() - 1]) - from + 2, bottom_px - top_px);
        first = std::find(end, shaded.end(), true);
    }
    for (std::size_t index = 0; index < lines.size(); ++index) {
        std::string path;
        bool drawing = false;
        for (std::size_t k = 0; k < x.size(); ++k) {
            const double value = lines[index].values[k];
            path += std::isnan(value)
                        ? ""
                        : fmt::format("{}{:.1f} {:.1f}", drawing ? 'L' : 'M', across.px(x[k]), up.px(value));
            drawing = !std::isnan(value);
        }
        svg += fmt::format(
            R"(<path d="{0}" fill="none" stroke="{1}" stroke-width="1.4"/><text x="{2}" y="14" style="fill:{1}">{3}</text>)",
            path, colours.at(index), 540 + 120 * index, escaped(lines[index].name));
    }
    return svg +
           fmt::format(R"(<text x="{}" y="14">{}</text><text x="{}" y="228" text-anchor="end">{}</text></svg>)",
                       left_px, escaped(y_label), right_px, escaped(x_label)) +
           '\n';
}

std::string page(std::string_view title, std::string_view body) {
    constexpr std::string_view style =
        ":root{color-scheme:light dark}body{font:15px/1.5 system-ui,sans-serif;max-width:920px;margin:2em "
        "auto;padding:0 1em}"
        "th{text-align:left;font-weight:500;padding-right:2em}.chart{width:100%;margin-top:1em}text{font-size:13px;"
        "fill:currentColor}"
        "figure{display:inline-block;width:24%;margin:.5%;font-size:13px}pre{overflow:auto}";
    return fmt::format(
        "<!DOCTYPE html>\n<html lang=\"en\">\n<meta "
        "charset=\"utf-8\">\n<title>{0}</title>\n<style>{1}</style>\n<h1>{0}</h1>\n{2}</html>\n",
        escaped(title), style, body);
}

}  // namespace conetrack::html
