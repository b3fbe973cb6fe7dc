// The transpose of projection.cu, into a volume stored as [z][y][x].
#include "kernels/projection/projection_math.h"
#include "specialisation.h"

using namespace conetrack;

namespace {

/// Block z is the view. A warp's lanes are neighbours in the stored image.
struct Pixel {
    int line;
    int along;
    size_t index;
    bool exists;

    explicit Pixel(const ProjectionShape& shape) {
        const int stored = blockIdx.x * blockDim.x + threadIdx.x;
        line = stored / shape.line_stride % shape.lines;
        along = stored / shape.pixel_stride % shape.line_pixels;
        index = size_t(blockIdx.z) * shape.lines * shape.line_pixels + stored;
        exists = stored < shape.lines * shape.line_pixels;
    }
};

/// The line of the panel on which a point of the xy plane falls, or NaN if the point is not ahead of the source.
float line_through(const VoxelView& view, float x, float y) {
    const float depth = view.line_step.x * y - view.line_step.y * x;
    const float facing = view.line_step.x * view.first_ray.y - view.line_step.y * view.first_ray.x;
    return depth * facing > 0 ? __fdividef(view.first_ray.y * x - view.first_ray.x * y, depth) : nanf("");
}

/// Adds one line's pixels to a run of voxels. Pixel p lies at the height `lowest + p * rise` above the first.
void add_line(const ProjectionShape& shape, const float* pixels, float lowest, float rise, float weight,
              float (&sums)[depth]) {
    int stride = shape.pixel_stride;
    if (rise < 0) {
        pixels += (shape.line_pixels - 1) * stride;
        lowest += (shape.line_pixels - 1) * rise;
        rise = -rise;
        stride = -stride;
    }
    const float pixels_a_voxel = __fdividef(1, rise);
    const auto first_from = [&](int z) {
        return clamped(__float2int_ru((z - lowest) * pixels_a_voxel), 0, shape.line_pixels);
    };
    int pixel = first_from(-1);
    pixels += pixel * stride;
#pragma unroll
    for (int z = -1; z < depth; ++z) {
        float all = 0;
        float upper = 0;
        float fraction = fmaf(pixel, rise, lowest - z);
#pragma unroll 1
        for (const int end = first_from(z + 1); pixel < end; ++pixel, pixels += stride, fraction += rise) {
            all += *pixels;
            upper = fmaf(*pixels, fraction, upper);
        }
        if (z >= 0) {
            sums[z] = fmaf(weight, all - upper, sums[z]);
        }
        if (z + 1 < depth) {
            sums[z + 1] = fmaf(weight, upper, sums[z + 1]);
        }
    }
}

}  // namespace

/// Multiplies each pixel by its ray's length from plane to plane.
extern "C" __global__ void __launch_bounds__(256)
    weigh(ProjectionShape shape_argument, const VoxelView* __restrict__ views, Triple<float> spacing_mm,
          float* images) {
    const ProjectionShape shape = known(shape_argument);
    if (const Pixel pixel(shape); pixel.exists) {
        const Triple<float> ray = views[blockIdx.z].ray(pixel.line, pixel.along);
        images[pixel.index] *= norm3df(ray.x * spacing_mm.x, ray.y * spacing_mm.y, ray.z * spacing_mm.z) /
                               fmaxf(fmaxf(fabsf(ray.x), fabsf(ray.y)), fabsf(ray.z));
    }
}

/// For upright panels whose rays all cross planes of x or y. A thread gathers into a run of voxels along z.
extern "C" __global__ void __launch_bounds__(128)
    gather(ProjectionShape shape_argument, const VoxelView* __restrict__ views, int count,
           const float* __restrict__ images, float* __restrict__ volume) {
    const ProjectionShape shape = known(shape_argument);
    const int x = blockIdx.x * 16 + threadIdx.x / 32 % 2 * 8 + threadIdx.x % 8;
    const int y = blockIdx.y * 8 + threadIdx.x / 64 * 4 + threadIdx.x % 32 / 8;
    const int first_z = blockIdx.z * depth;
    if (x >= shape.size_x || y >= shape.size_y) {
        return;
    }
    float sums[depth]{};
    for (int index = 0; index < count; ++index, images += shape.lines * shape.line_pixels) {
        const VoxelView view = views[index];
        const float dx = x - view.source.x;
        const float dy = y - view.source.y;
        const float a = line_through(view, dx - 1, dy), b = line_through(view, dx + 1, dy);
        const float c = line_through(view, dx, dy - 1), d = line_through(view, dx, dy + 1);
        const bool is_bounded = !isnan(a + b + c + d);
        const int first = is_bounded ? max(__float2int_ru(fminf(fminf(a, b), fminf(c, d))), 0) : 0;
        const int last = min(is_bounded ? __float2int_rd(fmaxf(fmaxf(a, b), fmaxf(c, d))) : 1 << 30, shape.lines - 1);
        for (int line = first; line <= last; ++line) {
            const Triple<float> ray = view.ray(line, 0);
            const bool crosses_x = fabsf(ray.x) > fabsf(ray.y);
            const float share = crosses_x ? dx / ray.x : dy / ray.y;
            const float weight = 1 - fabsf(crosses_x ? fmaf(share, ray.y, -dy) : fmaf(share, ray.x, -dx));
            if (share > 0 && weight > 0) {
                add_line(shape, images + line * shape.line_stride, fmaf(share, ray.z, view.source.z - first_z),
                         share * view.pixel_step.z, weight, sums);
            }
        }
    }
#pragma unroll
    for (int z = 0; z < depth; ++z) {
        if (first_z + z < shape.size_z) {
            volume[(size_t(first_z + z) * shape.size_y + y) * shape.size_x + x] += sums[z];
        }
    }
}

/// For any view. A thread follows a ray.
extern "C" __global__ void __launch_bounds__(256)
    scatter(ProjectionShape shape_argument, const VoxelView* __restrict__ views, const float* __restrict__ images,
            float* volume) {
    const ProjectionShape shape = known(shape_argument);
    const Pixel pixel(shape);
    if (!pixel.exists) {
        return;
    }
    const VoxelView view = views[blockIdx.z];
    const auto ray = JosephRay<float>::of(view.source, view.ray(pixel.line, pixel.along), shape.size());
    const Triple<int> sizes = shape.size().from(ray.axis);
    const auto strides = Triple<long long>{1, shape.size_x, 1LL * shape.size_x * shape.size_y}.from(ray.axis);
    const float value = images[pixel.index];
    for (int plane = ray.first; plane <= ray.last; ++plane) {
        const float across = fmaf(plane, ray.across_step, ray.across);
        const float up = fmaf(plane, ray.up_step, ray.up);
#pragma unroll
        for (int corner = 0; corner < 4; ++corner) {
            const int a = __float2int_rd(across) + corner % 2;
            const int b = __float2int_rd(up) + corner / 2;
            if (within(a, sizes.y) && within(b, sizes.z)) {
                atomicAdd(volume + plane * strides.x + a * strides.y + b * strides.z,
                          value * (1 - fabsf(across - a)) * (1 - fabsf(up - b)));
            }
        }
    }
}
