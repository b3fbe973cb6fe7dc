#include "gui/models/plane.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "gui/models/text.h"

namespace conetrack {
namespace {

/// For each of L, P and S.
std::array<int, 3> nearest_axes(const Matrix3& direction) {
    const auto agreement = [&](const std::array<int, 3>& axes) {
        return std::abs(direction(0, axes[0])) + std::abs(direction(1, axes[1])) + std::abs(direction(2, axes[2]));
    };
    std::array axes{0, 1, 2};
    std::array best = axes;
    while (std::ranges::next_permutation(axes).found) {
        best = agreement(axes) > agreement(best) ? axes : best;
    }
    return best;
}

QString letter_of(const Vector3& direction) {
    Eigen::Index axis = 0;
    direction.cwiseAbs().maxCoeff(&axis);
    return QString(direction[axis] > 0 ? "LPS" : "RAI").at(axis);
}

}  // namespace

Picture Picture::of(Image values) {
    const QRectF extent(-0.5, -0.5, static_cast<double>(values.cols()), static_cast<double>(values.rows()));
    return {.values = std::move(values), .extent = extent};
}

std::optional<float> Picture::at(const QPointF& point) const {
    const double x = (point.x() - extent.left()) / extent.width();
    const double y = (point.y() - extent.top()) / extent.height();
    if (const bool inside = x >= 0 && x < 1 && y >= 0 && y < 1; !inside || values.size() == 0) {
        return std::nullopt;
    }
    const PanelSize size = size_of(values);
    return values(static_cast<int>(y * size.rows), static_cast<int>(x * size.columns));
}

QPointF Picture::pixel_centre(Eigen::Index column, Eigen::Index row) const {
    const PanelSize size = size_of(values);
    return extent.topLeft() + QPointF((static_cast<double>(column) + 0.5) * extent.width() / size.columns,
                                      (static_cast<double>(row) + 0.5) * extent.height() / size.rows);
}

Plane::Plane(Anatomical view, const Grid& grid) {
    const std::array<int, 3> axes = nearest_axes(grid.direction);
    const auto towards = [&](int patient_axis) -> Vector3 {
        const Vector3 direction = grid.direction.col(axes.at(patient_axis));
        return direction[patient_axis] < 0 ? Vector3(-direction) : direction;
    };
    const auto normal = static_cast<int>(view);
    const auto [right, down] = slice_axes(normal);
    right_axis_ = axes.at(right);
    down_axis_ = axes.at(down);
    normal_axis_ = axes.at(normal);
    right_ = towards(right);
    down_ = view == Anatomical::axial ? towards(down) : Vector3(-towards(down));
    normal_ = towards(normal);
}

Vector3 Plane::point_mm(const QPointF& flat_mm, const Vector3& within_mm) const {
    const QPointF move = flat_mm - this->flat_mm(within_mm);
    return within_mm + move.x() * right_ + move.y() * down_;
}

Picture Plane::picture(const Slices& slices) const {
    const Grid& grid = slices.grid;
    const Image& stored = slices.images.at(normal_axis_);
    Image values = right_axis_ < down_axis_ ? stored : Image(stored.transpose());
    if (grid.direction.col(right_axis_).dot(right_) < 0) {
        values.rowwise().reverseInPlace();
    }
    if (grid.direction.col(down_axis_).dot(down_) < 0) {
        values.colwise().reverseInPlace();
    }
    QRectF extent(0, 0, grid.size.at(right_axis_) * grid.spacing_mm[right_axis_],
                  grid.size.at(down_axis_) * grid.spacing_mm[down_axis_]);
    extent.moveCenter(flat_mm(grid.centre_mm()));
    return {.values = std::move(values), .extent = extent};
}

std::array<QString, 4> Plane::edge_labels() const {
    return {letter_of(-right_), letter_of(right_), letter_of(-down_), letter_of(down_)};
}

QString name_of(Anatomical view) {
    return std::array{"Sagittal", "Coronal", "Axial"}.at(static_cast<std::size_t>(view));
}

QString position_text(const Vector3& direction, double along_mm) {
    return letter_of(along_mm < 0 ? Vector3(-direction) : direction) + formatted(" {:.1f}", std::abs(along_mm));
}

}  // namespace conetrack
