#pragma once

#include <array>
#include <cstddef>

#include "core/geometry.h"
#include "kernels/cpu/simd_target.h"
#include "kernels/projection/projection_math.h"

namespace conetrack {

/// Voxels with z contiguous, and room for `guard` more values at either end of each column.
template <class Value>
struct VoxelColumns {
    static constexpr int guard = 32;

    Value* first;
    Triple<std::ptrdiff_t> strides;
    Triple<int> size;
    Triple<float> spacing_mm;
};

/// The rays to a few neighbouring pixels, in voxel indices.
struct RayFan {
    static constexpr int most_rays = 16;
    using Values = std::array<float, most_rays>;

    Triple<double> source;
    Triple<double> first_ray;
    Triple<double> step;
    int count;

    [[nodiscard]] Triple<double> ray(int index) const {
        return {first_ray.x + index * step.x, first_ray.y + index * step.y, first_ray.z + index * step.z};
    }
};

/// A view in voxel indices as fans, which run along whichever of the panel's axes is nearer to z.
class PanelFans {
public:
    PanelFans(const ViewGeometry& indexed, PanelSize panel);

    [[nodiscard]] int lines() const { return is_turned_ ? panel_.rows : panel_.columns; }
    [[nodiscard]] int fans_in_line() const;
    [[nodiscard]] RayFan fan(int line, int index) const;

    /// Where a fan's ray is in the stored image.
    [[nodiscard]] std::ptrdiff_t pixel(int line, int index, int ray) const {
        const std::ptrdiff_t along = index * RayFan::most_rays + ray;
        return is_turned_ ? std::ptrdiff_t{line} * panel_.columns + along : along * panel_.columns + line;
    }

private:
    [[nodiscard]] int line_pixels() const { return is_turned_ ? panel_.columns : panel_.rows; }

    ViewGeometry view_;
    PanelSize panel_;
    bool is_turned_;
};

/// Planes of voxels across one axis.
struct Planes {
    int axis;
    int first;
    int end;
};

/// Line integrals by Joseph's method. The guards must hold zeros.
RayFan::Values sum_fan(SimdTarget target, const VoxelColumns<const float>& voxels, const RayFan& fan);

/// Its transpose, for the rays whose main axis is that of the planes. It changes only these, and their guards.
void spread_fan(SimdTarget target, const VoxelColumns<float>& voxels, const RayFan& fan, const RayFan::Values& values,
                const Planes& planes);

}  // namespace conetrack
