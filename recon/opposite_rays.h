#pragma once

#include <Eigen/Geometry>
#include <array>
#include <vector>

#include "core/image.h"

namespace conetrack {

/// Lines through the object that a scan measures from both ends. In the source's plane the two measurements are equal,
/// and away from it they nearly are.
class OppositeRays {
public:
    /// Up to `most_lines`, which pass the axis within `reach_mm`.
    OppositeRays(const ScanGeometry& geometry, double reach_mm, int most_lines);

    [[nodiscard]] int count() const { return static_cast<int>(lines_.size()); }

    /// How far each line passes from the axis, with a sign.
    [[nodiscard]] Eigen::ArrayXf distances_mm() const;

    /// One end's value minus the other's, for each line (row) at each height above the source's plane (column).
    /// The far end's heights are times `far_stretch`. It is NaN where either end is off its image. Uses the current
    /// oneTBB arena.
    [[nodiscard]] Eigen::ArrayXXf mismatch(const std::vector<Image>& images, const Eigen::Affine2d& image_from_geometry,
                                           const Eigen::ArrayXf& heights_mm, float far_stretch = 1) const;

private:
    struct End {
        int view;
        float weight;
        Eigen::Vector2f level_px;
        Eigen::Vector2f rise_px;  ///< For each mm of height.
    };
    struct Line {
        float distance_mm;
        std::array<End, 3> ends;  ///< The far end lies between two views.
    };

    std::vector<Line> lines_;
};

}  // namespace conetrack
