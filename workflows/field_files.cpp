#include "workflows/field_files.h"

#include <fmt/compile.h>

#include <Eigen/Geometry>
#include <algorithm>
#include <bit>
#include <cmath>

#include "datasets/grey_png.h"

namespace conetrack {
namespace {

/// VTK's binary numbers are big-endian.
void append(std::string& bytes, float value) {
    for (const unsigned shift : {24U, 16U, 8U, 0U}) {
        bytes += static_cast<char>(std::bit_cast<std::uint32_t>(value) >> shift);
    }
}

/// `levels` has three columns for each pixel.
void draw_line(Image& levels, const Vector2& from, const Vector2& to, const Eigen::Array3f& colour) {
    const Eigen::Vector2i low = (from.cwiseMin(to).array() - 1).max(0).cast<int>();
    const Eigen::Vector2i high =
        (from.cwiseMax(to).array() + 2).cast<int>().min(Eigen::Array2i(levels.cols() / 3 - 1, levels.rows() - 1));
    for (Eigen::Index y = low.y(); y <= high.y(); ++y) {
        for (Eigen::Index x = low.x(); x <= high.x(); ++x) {
            const Vector2 offset = Vector2(x, y) - from;
            const double along =
                std::clamp(offset.dot(to - from) / std::max((to - from).squaredNorm(), 1e-9), 0.0, 1.0);
            const auto cover = static_cast<float>(std::clamp(1.2 - (offset - along * (to - from)).norm(), 0.0, 1.0));
            levels.block<1, 3>(y, 3 * x) += cover * (colour.transpose() - levels.block<1, 3>(y, 3 * x));
        }
    }
}

}  // namespace

std::string field_csv_header(bool with_frame) {
    return std::string(with_frame ? "frame," : "") + "x_px,y_px,u_px,v_px,score,status\n";
}

std::string field_csv_rows(const MotionField& field, std::optional<int> frame) {
    fmt::memory_buffer text;
    const auto out = fmt::appender(text);
    // Whole numbers print several times faster.
    const auto add = [&](double value) {
        const long thousandths = std::lround(std::abs(value) * 1000);
        fmt::format_to(out, FMT_COMPILE("{}{}.{:03},"), value < 0 && thousandths > 0 ? "-" : "", thousandths / 1000,
                       thousandths % 1000);
    };
    const std::string start = frame ? fmt::format("{},", *frame) : "";
    for (int index = 0; index < std::ssize(field.status); ++index) {
        text.append(start);
        const Vector2 place = field.place_px(index);
        for (const double coordinate : place) {
            fmt::format_to(out, FMT_COMPILE("{}{},"), static_cast<int>(coordinate),
                           field.grid.window % 2 == 0 ? ".5" : "");
        }
        if (field.has_vector(index)) {
            add(field.u(index));
            add(field.v(index));
        } else {
            text.append(std::string_view(",,"));
        }
        add(field.score(index));
        text.append(vector_status_names.at(static_cast<std::size_t>(field.status[index])));
        text.push_back('\n');
    }
    return fmt::to_string(text);
}

std::string field_vtk(std::span<const MotionField> fields, int first_frame, int frame_step) {
    std::string vectors;
    std::string scores;
    std::string statuses;
    for (const MotionField& field : fields) {
        for (int index = 0; index < std::ssize(field.status); ++index) {
            for (const float part : {field.u(index), field.v(index), 0.0F}) {
                append(vectors, field.has_vector(index) ? part : 0);
            }
            append(scores, field.score(index));
            statuses += static_cast<char>(field.status[index]);
        }
    }
    const WindowGrid& grid = fields.front().grid;
    const Vector2 first = fields.front().place_px(0);
    return fmt::format(
        "# vtk DataFile Version 3.0\nConeTrack motion field; status 0 tracked, 1 replaced, 2 lost, 3 masked\nBINARY\n"
        "DATASET STRUCTURED_POINTS\nDIMENSIONS {0} {1} {2}\nORIGIN {3} {4} {5}\nSPACING {6} {6} {7}\nPOINT_DATA {8}\n"
        "VECTORS displacement_px float\n{9}\nFIELD quality 2\nscore 1 {8} float\n{10}\nstatus 1 {8} "
        "unsigned_char\n{11}\n",
        grid.columns(), grid.rows(), fields.size(), first.x(), first.y(), first_frame, grid.step, frame_step,
        statuses.size(), vectors, scores, statuses);
}

std::vector<Arrow> arrows_of(const MotionField& field, double apart_px, double long_px) {
    const WindowGrid& grid = field.grid;
    const auto stride = static_cast<int>(std::clamp(std::ceil(apart_px / grid.step), 1.0, 1e6));
    std::vector<Arrow> arrows;
    for (int row = 0; row < grid.rows(); row += stride) {
        for (int index = row * grid.columns(); index < (row + 1) * grid.columns(); index += stride) {
            if (!field.has_vector(index)) {
                continue;
            }
            const Vector2 share = field.vector_px(index) / std::max(long_px, 1e-9);
            const Vector2 shaft = 1.2 * stride * grid.step * share / std::max(share.norm() / 1.5, 1.0);
            const Vector2 tip = field.place_px(index) + shaft;
            const auto barb = [&](double turn_rad) -> Vector2 {
                return tip - 0.35 * (Eigen::Rotation2Dd(turn_rad) * shaft);
            };
            const auto heat = static_cast<float>(std::min(share.norm(), 1.0));
            arrows.push_back({.points = {field.place_px(index), tip, barb(0.45), barb(-0.45)},
                              .colour = (1.6F - 3 * (heat - Eigen::Array3f(0.9F, 0.5F, 0.1F)).abs()).max(0.3F).min(1)});
        }
    }
    return arrows;
}

std::string field_picture(const MotionField& field, const Image& image) {
    const auto zoom = std::max<Eigen::Index>(900 / std::max(image.rows(), image.cols()), 1);
    const Image grey = 0.55F * grey_levels(image);
    Image levels = Image::NullaryExpr(zoom * image.rows(), 3 * zoom * image.cols(),
                                      [&](Eigen::Index y, Eigen::Index x) { return grey(y / zoom, x / 3 / zoom); });
    const auto scale = static_cast<double>(zoom);
    const auto drawn = [&](const Vector2& px) -> Vector2 { return (px.array() + 0.5) * scale - 0.5; };
    // Below half a pixel, a field of noise would look like motion.
    for (const auto& [points, colour] : arrows_of(field, 16 / scale, std::max(field.long_vector_px(), 0.5))) {
        for (const Vector2& end : {points[0], points[2], points[3]}) {
            draw_line(levels, drawn(end), drawn(points[1]), colour);
        }
    }
    return png_of(levels, 3);
}

}  // namespace conetrack
