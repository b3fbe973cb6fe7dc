// Joseph's method. A warp's lanes are pixels along z, which is contiguous in the volume.
#include "kernels/projection/projection_math.h"
#include "specialisation.h"

using namespace conetrack;

namespace {

/// A coordinate along one axis, plane by plane. It is kept as a share of the way from voxel -1 to voxel `count`, since
/// clamping to [0, 1] costs no instruction.
struct Walk {
    float start;
    float step;
    float span;

    Walk() = default;
    Walk(float at_plane_0, float step_voxels, int count)
        : start((at_plane_0 + 1) / float(count + 1)), step(step_voxels / float(count + 1)), span(count + 1) {}

    struct Place {
        int index;  ///< From the zero before the first voxel.
        float fraction;
    };

    Place at(float plane) const {
        constexpr float whole = 8388608;  // Adding 2^23 leaves the whole part in the low bits.
        const float share = __saturatef(fmaf(plane, step, start));
        const float floor = __fmaf_rd(share, span, whole);
        return {__float_as_int(floor) - __float_as_int(whole), fmaf(share, span, whole - floor)};
    }
};

float blend(const float* corner, long long across_stride, long long up_stride, float across, float up) {
    const float low = fmaf(across, corner[across_stride] - corner[0], corner[0]);
    const float high = fmaf(across, corner[up_stride + across_stride] - corner[up_stride], corner[up_stride]);
    return fmaf(up, high - low, low);
}

/// Rays that cross the planes of x or y. Where `upright`, a thread's rays differ only in z.
template <int axis>
void sum_sideways(const ProjectionShape& shape, const float* volume, const JosephRay<float> (&rays)[rays_a_thread],
                  int first, int last, float (&sums)[rays_a_thread]) {
    const long long plane_stride = shape.strides().from(axis).x;
    const int side_stride = shape.strides().from(1 - axis).x;
    Walk sides[rays_a_thread];
    Walk heights[rays_a_thread];
#pragma unroll
    for (int k = 0; k < rays_a_thread; ++k) {
        const JosephRay<float>& ray = rays[k];
        sides[k] =
            axis == 0 ? Walk(ray.across, ray.across_step, shape.size_y) : Walk(ray.up, ray.up_step, shape.size_x);
        heights[k] =
            axis == 0 ? Walk(ray.up, ray.up_step, shape.size_z) : Walk(ray.across, ray.across_step, shape.size_z);
    }
    volume += (first + 1) * plane_stride;
    float plane = first;
#pragma unroll 2
    for (int count = last - first; count >= 0; --count, plane += 1, volume += plane_stride) {
#pragma unroll
        for (int k = 0; k < rays_a_thread; ++k) {
            const Walk::Place side = sides[upright ? 0 : k].at(plane);
            const Walk::Place height = heights[k].at(plane);
            sums[k] += blend(volume + (long long)side.index * side_stride + height.index, side_stride, 1, side.fraction,
                             height.fraction);
        }
    }
}

float sum_any(const ProjectionShape& shape, const float* volume, const JosephRay<float>& ray) {
    const Triple<int> strides = shape.strides().from(ray.axis);
    const Walk across(ray.across, ray.across_step, shape.size().from(ray.axis).y);
    const Walk up(ray.up, ray.up_step, shape.size().from(ray.axis).z);
    float sum = 0;
    for (int plane = ray.first; plane <= ray.last; ++plane) {
        const Walk::Place a = across.at(plane);
        const Walk::Place b = up.at(plane);
        sum +=
            blend(volume + (plane + 1LL) * strides.x + (long long)a.index * strides.y + (long long)b.index * strides.z,
                  strides.y, strides.z, a.fraction, b.fraction);
    }
    return sum;
}

}  // namespace

/// Block x is the view, so that blocks which run together read the same voxels; y is the lines and z their pixels.
extern "C" __global__ void __launch_bounds__(32 * block_lines)
    project(ProjectionShape shape_argument, const VoxelView* __restrict__ views, Triple<float> spacing_mm,
            const float* __restrict__ volume, float* __restrict__ images) {
    const ProjectionShape shape = known(shape_argument);
    const VoxelView view = views[blockIdx.x];
    const int line = blockIdx.y * block_lines + threadIdx.x / 32;
    const int first_pixel = blockIdx.z * 32 * rays_a_thread + threadIdx.x % 32;
    if (line >= shape.lines) {
        return;
    }
    JosephRay<float> rays[rays_a_thread];
    float scales[rays_a_thread];
    int first = 1 << 30;
    int last = -1;
    bool alike = true;
#pragma unroll
    for (int k = 0; k < rays_a_thread; ++k) {
        const Triple<float> ray = view.ray(line, min(first_pixel + 32 * k, shape.line_pixels - 1));
        rays[k] = JosephRay<float>::of(view.source, ray, shape.size());
        scales[k] = norm3df(ray.x * spacing_mm.x, ray.y * spacing_mm.y, ray.z * spacing_mm.z) / rays[k].extent;
        if (rays[k].first <= rays[k].last) {
            first = min(first, rays[k].first);
            last = max(last, rays[k].last);
        }
        alike &= rays[k].axis == __shfl_sync(~0U, rays[0].axis, 0);
    }
    float sums[rays_a_thread]{};
    if (__all_sync(~0U, alike && rays[0].axis != 2)) {
        // Lanes keep step, so that their loads stay together. Outside its own planes a ray meets only zeros.
        for (int apart = 16; apart > 0; apart /= 2) {
            first = min(first, __shfl_xor_sync(~0U, first, apart));
            last = max(last, __shfl_xor_sync(~0U, last, apart));
        }
        if (first <= last && rays[0].axis == 0) {
            sum_sideways<0>(shape, volume, rays, first, last, sums);
        } else if (first <= last) {
            sum_sideways<1>(shape, volume, rays, first, last, sums);
        }
    } else {
#pragma unroll
        for (int k = 0; k < rays_a_thread; ++k) {
            sums[k] = sum_any(shape, volume, rays[k]);
        }
    }
    float* const pixels = images + size_t(blockIdx.x) * shape.lines * shape.line_pixels + line * shape.line_stride;
#pragma unroll
    for (int k = 0; k < rays_a_thread; ++k) {
        if (const int pixel = first_pixel + 32 * k; pixel < shape.line_pixels) {
            pixels[pixel * shape.pixel_stride] = sums[k] * scales[k];
        }
    }
}

/// Takes up to 32 slices into the volume. A warp writes one column; block y is the slices' row.
extern "C" __global__ void __launch_bounds__(256)
    stand_up(ProjectionShape shape_argument, const float* __restrict__ slices, int first_z, int count,
             float* __restrict__ volume) {
    const ProjectionShape shape = known(shape_argument);
    const int x = blockIdx.x * 8 + threadIdx.x / 32;
    const int z = threadIdx.x % 32;
    if (x < shape.size_x && z < count) {
        volume[size_t(blockIdx.y + 1) * shape.strides().y + (x + 1) * shape.strides().x + first_z + z + 1] =
            slices[(size_t(z) * shape.size_y + blockIdx.y) * shape.size_x + x];
    }
}
