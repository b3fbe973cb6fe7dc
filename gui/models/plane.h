#pragma once

#include <QPointF>
#include <QRectF>
#include <QString>
#include <array>
#include <cstdint>
#include <optional>

#include "core/slices.h"

namespace conetrack {

/// An image, and where its outer edges are in coordinates that run right and down.
struct Picture {
    Image values;
    QRectF extent;

    /// In pixel coordinates.
    static Picture of(Image values);

    /// None outside.
    [[nodiscard]] std::optional<float> at(const QPointF& point) const;
    [[nodiscard]] QPointF pixel_centre(Eigen::Index column, Eigen::Index row) const;
};

/// In the order of the LPS axes that they lie across.
enum class Anatomical : std::uint8_t { sagittal, coronal, axial };

/// How a view shows a grid: as radiologists do, along whichever of the grid's axes are nearest to the patient's.
class Plane {
public:
    Plane(Anatomical view, const Grid& grid);

    /// The grid's axis that this view lies across.
    [[nodiscard]] int normal_axis() const { return normal_axis_; }
    [[nodiscard]] const Vector3& normal() const { return normal_; }

    [[nodiscard]] QPointF flat_mm(const Vector3& point_mm) const { return {right_.dot(point_mm), down_.dot(point_mm)}; }

    /// In the same slice as `within_mm`.
    [[nodiscard]] Vector3 point_mm(const QPointF& flat_mm, const Vector3& within_mm) const;

    [[nodiscard]] Picture picture(const Slices& slices) const;

    /// Left, right, top and bottom.
    [[nodiscard]] std::array<QString, 4> edge_labels() const;

private:
    int right_axis_;
    int down_axis_;
    int normal_axis_;
    Vector3 right_;
    Vector3 down_;
    Vector3 normal_;
};

QString name_of(Anatomical view);

/// Such as "L 12.0", for a position in mm along a direction in LPS.
QString position_text(const Vector3& direction, double along_mm);

}  // namespace conetrack
