#pragma once

#include "kernels/shared_math.h"

namespace conetrack {

template <class Real>
struct Triple {
    Real x;
    Real y;
    Real z;

    /// With `axis` first, and the others in cyclic order.
    [[nodiscard]] constexpr Triple from(int axis) const {
        if (axis == 0) {
            return *this;
        }
        return axis == 1 ? Triple{y, z, x} : Triple{z, x, y};
    }
};

/// A ray in voxel indices, as Joseph's method follows it: one sample in each plane of voxels across its main axis.
template <class Real>
struct JosephRay {
    int axis;
    Real across;  ///< At plane 0, along the next axis in cyclic order,
    Real across_step;
    Real up;  ///< and along the one after that.
    Real up_step;
    Real extent;  ///< Of the direction, along the main axis.
    int first;    ///< The planes ahead of the source in which the ray is within a voxel of the volume, and a few more.
    int last;

    static constexpr JosephRay of(const Triple<Real>& source, const Triple<Real>& direction, const Triple<int>& size) {
        const auto magnitude = [](Real value) { return greater(value, -value); };
        const int flat = magnitude(direction.x) > magnitude(direction.y) ? 0 : 1;
        const int axis = magnitude(direction.z) > magnitude(direction.from(flat).x) ? 2 : flat;
        const Triple<Real> from = source.from(axis);
        const Triple<Real> along = direction.from(axis);
        const Triple<int> sizes = size.from(axis);
        JosephRay ray{};
        ray.axis = axis;
        ray.across_step = along.y / along.x;
        ray.up_step = along.z / along.x;
        ray.across = from.y - from.x * ray.across_step;
        ray.up = from.z - from.x * ray.up_step;
        ray.extent = magnitude(along.x);

        const auto planes = static_cast<Real>(sizes.x);
        Real first = along.x > 0 ? clamped<Real>(from.x + 1, 0, planes) : 0;
        Real last = along.x > 0 ? planes - 1 : clamped<Real>(from.x, -1, planes - 1);
        const auto keep_near = [&](Real start, Real step, int count) {
            const Real safe_step = magnitude(step) > Real(1e-12) ? step : Real(1e-12);
            const Real enter = (-1 - start) / safe_step;
            const Real leave = (static_cast<Real>(count) - start) / safe_step;
            first = clamped(lesser(enter, leave), first, planes);
            last = clamped<Real>(greater(enter, leave), -1, last);
        };
        keep_near(ray.across, ray.across_step, sizes.y);
        keep_near(ray.up, ray.up_step, sizes.z);
        ray.first = static_cast<int>(first);
        ray.last = static_cast<int>(last + 1) - 1;
        return ray;
    }
};

/// One view in voxel indices. Its pixels are in lines, which run along whichever of the panel's axes is nearer to z.
struct VoxelView {
    Triple<float> source;
    Triple<float> first_ray;
    Triple<float> line_step;
    Triple<float> pixel_step;

    [[nodiscard]] constexpr Triple<float> ray(float line, float pixel) const {
        return {first_ray.x + line * line_step.x + pixel * pixel_step.x,
                first_ray.y + line * line_step.y + pixel * pixel_step.y,
                first_ray.z + line * line_step.z + pixel * pixel_step.z};
    }
};

struct ProjectionShape {
    int size_x;
    int size_y;
    int size_z;
    int lines;
    int line_pixels;
    int line_stride;  ///< In the stored image.
    int pixel_stride;

    static constexpr ProjectionShape of_volume(int x, int y, int z) { return {x, y, z, 0, 0, 0, 0}; }

    /// In working memory, z is contiguous, and each axis has one zero before the voxels and two after.
    [[nodiscard]] constexpr Triple<int> size() const { return {size_x, size_y, size_z}; }
    [[nodiscard]] constexpr Triple<int> strides() const { return {size_z + 3, (size_z + 3) * (size_x + 3), 1}; }

    /// How many pieces the adjoint cuts a line into.
    [[nodiscard]] constexpr int ramp_pieces(int reach) const { return line_pixels / reach + 2; }
};

}  // namespace conetrack
