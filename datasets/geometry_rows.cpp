#include "datasets/geometry_rows.h"

#include <fmt/ranges.h>

#include <Eigen/Geometry>
#include <algorithm>
#include <cmath>
#include <ranges>
#include <utility>

#include "core/error.h"
#include "datasets/text_file.h"

namespace conetrack {
namespace {

using Row = std::array<double, 12>;

/// A comma separates only where nothing else does. Otherwise it is a decimal mark.
std::vector<std::string> cells_of(std::string line) {
    line = line.substr(0, line.find_first_of("#%"));
    bool is_quoted = false;
    const bool has_quotes = line.find('"') != std::string::npos;
    for (char& mark : line) {
        is_quoted = is_quoted != (mark == '"');
        if (std::string_view("[];\t").find(mark) != std::string::npos || (mark == ',' && has_quotes && !is_quoted)) {
            mark = ' ';
        }
    }
    const auto split = [&](std::string_view separators) {
        std::vector<std::string> cells;
        for (std::size_t start = 0; start < line.size();) {
            const std::size_t end = std::min(line.find_first_of(separators, start), line.size());
            if (std::string cell = trimmed(line.substr(start, end - start)); !cell.empty()) {
                cells.push_back(std::move(cell));
            }
            start = end + 1;
        }
        return cells;
    };
    const std::vector<std::string> spaced = split(" ");
    const bool commas_are_decimal = spaced.size() > 1 && line.find('.') == std::string::npos &&
                                    std::ranges::none_of(spaced, [](const auto& cell) { return cell.ends_with(','); });
    return commas_are_decimal ? spaced : split(" ,");
}

std::size_t count_numbers(const std::vector<std::string>& cells) {
    return std::ranges::count_if(cells, [](const std::string& cell) { return parse_number(cell).has_value(); });
}

/// Rectangular pixels of one size, on a panel that is many pixels from the source. No matrix comes near that.
bool is_vector_row(const Row& row, const Row& first) {
    const Vector3 u(&row[6]);
    const Vector3 v(&row[9]);
    const double to_panel = std::abs((Vector3(&row[3]) - Vector3(row.data())).dot(u.cross(v).normalized()));
    const auto is_near = [](double a, double b) { return std::abs(a - b) < 0.1 * b; };
    return is_near(u.norm(), Vector3(&first[6]).norm()) && is_near(v.norm(), Vector3(&first[9]).norm()) &&
           std::abs(u.dot(v)) < 0.1 * u.norm() * v.norm() && u.norm() < 10 * v.norm() && v.norm() < 10 * u.norm() &&
           to_panel > 10 * u.norm();
}

}  // namespace

bool looks_like_geometry_rows(const std::filesystem::path& file) {
    const auto has_digit = [](const std::string& cell) {
        return cell.find_first_of("0123456789") != std::string::npos;
    };
    std::size_t fitting = 0;
    std::size_t others = 0;
    for (const std::string& line : read_lines(file) | std::views::take(200)) {
        const std::vector<std::string> cells = cells_of(line);
        const bool fits = (cells.size() == 12 || cells.size() == 4) && std::ranges::all_of(cells, has_digit);
        fitting += fits ? 1 : 0;
        others += fits || cells.empty() ? 0 : 1;
    }
    return fitting > 2 && fitting > others;
}

GeometryRows::GeometryRows(std::filesystem::path file) : file_(std::move(file)) {
    std::vector<double> numbers;
    std::size_t width = 0;
    int line_number = 0;
    for (const std::string& line : read_lines(file_)) {
        ++line_number;
        const std::vector<std::string> cells = cells_of(line);
        const bool is_title = numbers.empty() && 2 * count_numbers(cells) <= cells.size();
        if (cells.empty() || is_title) {
            continue;
        }
        width = width == 0 ? cells.size() : width;
        if (cells.size() != width || (width != 12 && width != 4)) {
            throw FileError(file_, fmt::format("line {} has {} values; every line needs 12, or every line 4 for "
                                               "matrices on three lines",
                                               line_number, cells.size()));
        }
        for (const std::string& cell : cells) {
            numbers.push_back(number_in(file_, fmt::format("each value of line {}", line_number), cell));
        }
    }
    if (numbers.empty() || numbers.size() % 12 != 0) {
        throw FileError(file_, numbers.empty() ? "holds no rows of numbers" : "ends in the middle of a matrix");
    }
    rows_.resize(numbers.size() / 12);
    for (std::size_t index = 0; index < numbers.size(); ++index) {
        rows_[index / 12].at(index % 12) = numbers[index];
    }
    const auto fitting = std::ranges::count_if(rows_, [&](const Row& row) { return is_vector_row(row, rows_[0]); });
    are_vectors_ = width == 12 && 2 * fitting > views();
}

ScanGeometry GeometryRows::geometry(const PanelLayout& layout, bool has_pitch) const {
    ScanGeometry result{.panel = layout.size, .views = {}};
    if (are_vectors_) {
        for (const Row& row : rows_) {
            result.views.push_back(view_of(ConeVector(row.data()), layout.size));
        }
    } else {
        result = from_matrices(layout, has_pitch);
    }
    try {
        result.validate();
    } catch (const Error& error) {
        throw FileError(file_,
                        fmt::format("read as {}, {}", are_vectors_ ? "cone_vec rows" : "3 x 4 matrices", error.what()));
    }
    return result;
}

ScanGeometry GeometryRows::from_matrices(const PanelLayout& layout, bool has_pitch) const {
    ScanGeometry result{.panel = layout.size, .views = {}};
    Vector2 origin_seen = Vector2::Zero();
    Vector3 spread_mm2 = Vector3::Zero();
    for (const Row& row : rows_) {
        const Eigen::Matrix<double, 3, 4, Eigen::RowMajor> matrix(row.data());
        // Scaled so that the panel passes through the origin, which is in front of the source.
        const Matrix3 rays = matrix.leftCols<3>().inverse() * matrix(2, 3);
        const Vector3 source = -rays * matrix.col(3) / matrix(2, 3);
        result.views.push_back({.source_mm = source,
                                .first_pixel_mm = source + rays.col(2),
                                .column_step_mm = rays.col(0),
                                .row_step_mm = rays.col(1)});
        origin_seen += matrix.col(3).hnormalized() / views();
        spread_mm2 += (source - result.views.front().source_mm).cwiseAbs2();
    }
    const bool is_iec = spread_mm2.y() < spread_mm2.z();
    // Pixel indices put the origin well inside the panel along the axis, and millimetres put it near 0.
    const ViewGeometry& first = result.views.front();
    const int axis = is_iec ? 1 : 2;
    const int along = std::abs(first.column_step_mm[axis]) > std::abs(first.row_step_mm[axis]) ? 0 : 1;
    const bool in_millimetres = origin_seen[along] < layout.size.centre_px()[along] / 3;
    if (in_millimetres && !has_pitch) {
        throw FileError(file_, "has matrices that lead to millimetres on the panel, not to pixels; give --pitch");
    }
    for (ViewGeometry& view : result.views) {
        view = is_iec ? view.transformed(lps_from_iec()) : view;
        view = in_millimetres ? view.resampled(layout.first_pixel_mm, layout.steps_mm) : view;
        const double scale = has_pitch ? layout.steps_mm.col(0).norm() / view.column_step_mm.norm() : 1;
        view.first_pixel_mm = view.source_mm + scale * (view.first_pixel_mm - view.source_mm);
        view.column_step_mm *= scale;
        view.row_step_mm *= scale;
    }
    return result;
}

std::string cone_vec_text(const ScanGeometry& geometry) {
    std::string text;
    for (const ViewGeometry& view : geometry.views) {
        const ConeVector row = cone_vector_of(view, geometry.panel);
        text += fmt::format("{:.12g}\n", fmt::join(row, " "));
    }
    return text;
}

}  // namespace conetrack
