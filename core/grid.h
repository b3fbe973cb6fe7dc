#pragma once

#include <Eigen/Core>
#include <array>
#include <cstddef>

namespace conetrack {

using Vector3 = Eigen::Vector3d;
using Matrix3 = Eigen::Matrix3d;

/// Where the voxels of a volume are. The first index runs fastest in memory.
struct Grid {
    std::array<int, 3> size{};
    Vector3 spacing_mm = Vector3::Ones();
    Vector3 origin_mm = Vector3::Zero();      ///< Centre of the first voxel.
    Matrix3 direction = Matrix3::Identity();  ///< Columns are the unit vectors of the three index axes.

    static Grid centred(const std::array<int, 3>& size, const Vector3& spacing_mm,
                        const Vector3& centre_mm = Vector3::Zero(), const Matrix3& direction = Matrix3::Identity());

    [[nodiscard]] std::size_t slice_voxels() const { return static_cast<std::size_t>(size[0]) * size[1]; }
    [[nodiscard]] std::size_t voxels() const { return slice_voxels() * size[2]; }
    [[nodiscard]] std::size_t slice_bytes() const { return slice_voxels() * sizeof(float); }
    [[nodiscard]] std::size_t bytes() const { return voxels() * sizeof(float); }
    [[nodiscard]] Vector3 position_mm(const Vector3& index) const;
    [[nodiscard]] Vector3 index_of(const Vector3& point_mm) const;
    [[nodiscard]] Vector3 centre_mm() const;

    /// Throws unless sizes are within the limits and all numbers make sense.
    void validate() const;
};

}  // namespace conetrack
