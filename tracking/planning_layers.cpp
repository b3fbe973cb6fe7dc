#include "tracking/planning_layers.h"

#include <fmt/ranges.h>
#include <oneapi/tbb/parallel_for.h>

#include <Eigen/Geometry>
#include <algorithm>
#include <cmath>

#include "core/error.h"
#include "core/hounsfield.h"
#include "tracking/image_ops.h"
#include "tracking/statistics.h"

namespace conetrack {
namespace {

constexpr double surroundings_mm = 4;

std::vector<Vector3> mask_points_mm(const Volume& mask) {
    const Grid& grid = mask.grid();
    std::vector<Vector3> points;
    for (int z = 0; z < grid.size[2]; ++z) {
        for (int y = 0; y < grid.size[1]; ++y) {
            for (int x = 0; x < grid.size[0]; ++x) {
                if (mask.at(x, y, z) > 0) {
                    points.push_back(grid.position_mm(Vector3(x, y, z)));
                }
            }
        }
    }
    if (points.empty()) {
        throw SettingError("the target is empty");
    }
    return points;
}

Vector3 mean_of(const std::vector<Vector3>& points) {
    return Eigen::Map<const Eigen::Matrix3Xd>(points.front().data(), 3, std::ssize(points)).rowwise().mean();
}

/// The nearest voxel's value, or none outside.
std::optional<float> value_at(const Volume& volume, const Vector3& point_mm) {
    const Eigen::Array3d index = volume.grid().index_of(point_mm).array().round();
    const auto [size_x, size_y, size_z] = volume.grid().size;
    if ((index < 0).any() || (index >= Eigen::Array3d(size_x, size_y, size_z)).any()) {
        return std::nullopt;
    }
    return volume.at(static_cast<int>(index.x()), static_cast<int>(index.y()), static_cast<int>(index.z()));
}

/// The density of the lung round the target, relative to water: the lower part of what lies in a box twice its size.
float lung_density(const Volume& ct_hu, const Eigen::AlignedBox3d& target) {
    constexpr int side = 16;
    std::vector<double> values;
    for (int k = 0; k < side * side * side; ++k) {
        const Eigen::Array3i place(k % side, k / side % side, k / side / side);
        const Vector3 offset = (place.cast<double>() / (side - 1) - 0.5) * (2 * target.sizes().array() + 10);
        values.push_back(value_at(ct_hu, target.center() + offset).value_or(0));
    }
    return static_cast<float>(std::clamp(1 + quantile(values, 0.3) / 1000, 0.0, 0.4));
}

/// The slices that rays through the search region can cross.
std::pair<int, int> slices_near(const Grid& grid, const Vector3& centre_mm, double reach_mm) {
    if (std::abs(grid.direction(2, 2)) < 0.9999) {
        return {0, grid.size[2]};
    }
    const double middle = grid.index_of(centre_mm).z();
    const auto slice = [&](double offset_mm) {
        return static_cast<int>(
            std::clamp<double>(std::floor(middle + offset_mm / grid.spacing_mm.z()), 0, grid.size[2]));
    };
    return {slice(-reach_mm), slice(reach_mm + 2 * grid.spacing_mm.z())};
}

/// 1 in the target and falling to 0 a few millimetres outside, since a contour cuts through partly filled voxels.
Image target_share(const Volume& mask, const Eigen::AlignedBox3d& bounds, const Grid& grid, int z) {
    Image inside = Image::Zero(grid.size[1], grid.size[0]);
    Eigen::AlignedBox3d near;
    for (int corner = 0; corner < 8; ++corner) {
        near.extend(grid.index_of(bounds.corner(static_cast<Eigen::AlignedBox3d::CornerType>(corner))));
    }
    if (z < near.min().z() - 2 || z > near.max().z() + 2) {
        return inside;
    }
    for (int y = std::max(0, static_cast<int>(near.min().y()) - 1);
         y < std::min<double>(grid.size[1], near.max().y() + 1); ++y) {
        for (int x = std::max(0, static_cast<int>(near.min().x()) - 1);
             x < std::min<double>(grid.size[0], near.max().x() + 1); ++x) {
            for (const int slice : {z - 1, z, z + 1}) {
                inside(y, x) =
                    value_at(mask, grid.position_mm(Vector3(x, y, slice))).value_or(0) > 0 ? 1 : inside(y, x);
            }
        }
    }
    return (4 * blurred(inside, 1.5 / grid.spacing_mm.x())).min(1);
}

}  // namespace

Vector3 mask_centroid_mm(const Volume& mask) {
    return mean_of(mask_points_mm(mask));
}

PlanningLayers split_planning_ct(const Volume& ct_hu, const Volume& mask, const Vector3& isocentre_mm,
                                 double reach_mm) {
    const std::vector<Vector3> points = mask_points_mm(mask);
    const Vector3 centroid = mean_of(points);
    if (!std::ranges::all_of(points, [&](const Vector3& point) { return value_at(ct_hu, point).has_value(); })) {
        throw SettingError(fmt::format("the CT does not contain the target, whose centroid is at ({:.1f}) mm",
                                       fmt::join(centroid, ", ")));
    }
    Eigen::AlignedBox3d bounds;
    Vector3 half_extent = Vector3::Zero();
    for (const Vector3& point : points) {
        bounds.extend(point);
        const double radius = (point - centroid).head<2>().norm();
        half_extent = half_extent.cwiseMax(Vector3(radius, radius, std::abs(point.z() - centroid.z())));
    }
    const Grid& whole = ct_hu.grid();
    const std::pair slices = slices_near(
        whole, centroid, 1.3 * (reach_mm + half_extent.z()) + 0.3 * std::abs(centroid.z() - isocentre_mm.z()));
    const int first = slices.first;
    const int end = slices.second;
    Grid slab = whole;
    slab.size[2] = end - first;
    slab.origin_mm = whole.position_mm(Vector3(0, 0, first)) - isocentre_mm;
    PlanningLayers layers{.still = Volume(slab),
                          .moving = Volume(slab),
                          .centroid_mm = centroid - isocentre_mm,
                          .half_extent_mm = half_extent};

    const float lung = lung_density(ct_hu, bounds);
    tbb::parallel_for(first, end, [&](int z) {
        const Eigen::Map<const Image> hu(ct_hu.values().data() + z * whole.slice_voxels(), whole.size[1],
                                         whole.size[0]);
        const Image density = hu.unaryExpr([](float value) { return density_from_hu(value); });
        const Image target = target_share(mask, bounds, whole, z) * (density - lung).max(0);
        const Image rest = density - target;
        // Where the surroundings are mostly air, detail is a vessel of the lung.
        const Image surroundings = blurred(rest, surroundings_mm / whole.spacing_mm.x());
        const Image moving = target + ((0.5F - surroundings) / 0.15F).max(0).min(1) * (rest - surroundings);
        const auto store = [&](Volume& volume, const Image& slice) {
            Eigen::Map<Image>(volume.slice(z - first).data(), slice.rows(), slice.cols()) =
                static_cast<float>(water_per_mm) * slice;
        };
        store(layers.moving, moving);
        store(layers.still, density - moving);
    });
    return layers;
}

}  // namespace conetrack
