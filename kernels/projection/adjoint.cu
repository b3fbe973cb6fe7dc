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

using Point = Triple<float>;

Point cross(const Point& a, const Point& b) {
    return {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

float dot(const Point& a, const Point& b) {
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

/// A thread's run of voxels along z.
struct Run {
    int x = blockIdx.x * 16 + threadIdx.x / 32 % 2 * 8 + threadIdx.x % 8;
    int y = blockIdx.y * 16 + threadIdx.x / 64 * 4 + threadIdx.x % 32 / 8;
    int z = blockIdx.z * depth;

    bool exists(const ProjectionShape& shape) const { return x < shape.size_x && y < shape.size_y; }
    Point from_source(const VoxelView& view) const { return {x - view.source.x, y - view.source.y, z - view.source.z}; }

    template <class Sum>
    void add_to(const ProjectionShape& shape, float* volume, Sum sum) const {
#pragma unroll
        for (int step = 0; step < depth; ++step) {
            if (z + step < shape.size_z) {
                volume[(size_t(z + step) * shape.size_y + y) * shape.size_x + x] += sum(step);
            }
        }
    }
};

/// Lines or pixels, from the first to the last.
struct Span {
    float low = 1e9F;
    float high = -1e9F;

    void hold(float place, bool is_ahead) {
        low = is_ahead ? fminf(low, place) : -1e9F;
        high = is_ahead ? fmaxf(high, place) : 1e9F;
    }
    int first() const { return max(__float2int_ru(low), 0); }
    int last(int count) const { return min(__float2int_rd(high), count - 1); }
};

/// Holds every ray that passes within a voxel of a run. Beside the source, that is the whole panel.
template <bool upright>
struct Footprint {
    Span lines;
    Span pixels;

    Footprint(const VoxelView& view, const Point& run) {
        const Point normal = cross(view.line_step, view.pixel_step);
        const Point to_line = cross(view.pixel_step, view.first_ray);
        const Point to_pixel = cross(view.first_ray, view.line_step);
        const float facing = dot(normal, view.first_ray);
#pragma unroll
        for (int corner = 0; corner < (upright ? 4 : 8); ++corner) {
            const float side = corner % 2 * 2 - 1;
            const Point point{run.x + (corner & 2 ? side : 0), run.y + (corner & 2 ? 0 : side),
                              run.z + (corner & 4 ? depth : -1)};
            const float inverse = __fdividef(1, dot(normal, point));
            lines.hold(dot(to_line, point) * inverse, inverse * facing > 0);
            pixels.hold(dot(to_pixel, point) * inverse, inverse * facing > 0);
        }
    }
};

/// Where a ray meets the plane of a run: at what share of its length, and with what weight for its miss to the side.
struct Crossing {
    float share;
    float weight;

    Crossing(const Point& ray, const Point& run) {
        const bool crosses_x = fabsf(ray.x) > fabsf(ray.y);
        share = __fdividef(crosses_x ? run.x : run.y, crosses_x ? ray.x : ray.y);
        weight = 1 - fabsf(fmaf(share, crosses_x ? ray.y : ray.x, crosses_x ? -run.y : -run.x));
    }

    bool counts() const { return share > 0 && weight > 0; }
};

// Linear interpolation's weight is the second difference of a ramp, and the ramps of a line's pixels add up to a
// function that is linear from one pixel to the next. So a voxel costs one look at each line, however many pixels pass
// it. To keep float32 enough, that function starts afresh in the middle of each of many overlapping pieces.

/// Piece k is centred on pixel k * reach, counted upwards, and has `reach` entries to either side.
size_t middle_of_piece(const ProjectionShape& shape, int reach, int view, int piece, int line) {
    return ((size_t(view) * shape.ramp_pieces(reach) + piece) * 2 + 1) * reach * shape.lines + line;
}

/// Adding `whole_numbers` leaves the place's whole part in a float's low bits, so one multiply-add gives the address.
float2 ramp_at(const float2* middle, float place, unsigned lines) {
    constexpr float whole_numbers = 3 << 22;
    const size_t first = size_t(middle) - size_t(__float_as_uint(whole_numbers)) * (8 * lines);
    size_t address;
    asm("mad.wide.u32 %0, %1, %2, %3;"
        : "=l"(address)
        : "r"(__float_as_uint(__fadd_rd(place, whole_numbers))), "r"(8 * lines), "l"(first));
    return __ldg(reinterpret_cast<const float2*>(address));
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

/// An entry (a, b) gives the ramps' sum as a + b * place, up to the next pixel. Block y is the piece, and z the view.
extern "C" __global__ void __launch_bounds__(128)
    sum_ramps(ProjectionShape shape_argument, const VoxelView* __restrict__ views, int reach,
              const float* __restrict__ images, float2* __restrict__ ramps) {
    const ProjectionShape shape = known(shape_argument);
    const int line = blockIdx.x * blockDim.x + threadIdx.x;
    if (line >= shape.lines) {
        return;
    }
    const bool rises = views[blockIdx.z].pixel_step.z > 0;
    images += size_t(blockIdx.z) * shape.lines * shape.line_pixels + line * shape.line_stride;
    ramps += middle_of_piece(shape, reach, blockIdx.z, blockIdx.y, line);
    const auto value_at = [&](int place) {
        const int pixel = blockIdx.y * reach + place;
        return within(pixel, shape.line_pixels)
                   ? images[(rises ? pixel : shape.line_pixels - 1 - pixel) * shape.pixel_stride]
                   : 0;
    };
    float2 above{};
    float2 below{};
#pragma unroll 4
    for (int place = 0; place < reach; ++place) {
        const float upper = value_at(place);
        const float lower = value_at(-place - 1);
        above = {above.x - upper * place, above.y + upper};
        ramps[place * shape.lines] = above;
        ramps[(-place - 1) * shape.lines] = below;
        below = {below.x - lower * (place + 1), below.y - lower};
    }
}

/// For upright panels, where a run and the voxel at either end span under `reach` pixels.
extern "C" __global__ void __launch_bounds__(256, 2)
    gather_ramps(ProjectionShape shape_argument, const VoxelView* __restrict__ views, int count, int reach,
                 const float2* __restrict__ ramps, float* __restrict__ volume) {
    const ProjectionShape shape = known(shape_argument);
    const Run run;
    if (!run.exists(shape)) {
        return;
    }
    float sums[depth]{};
    for (int index = 0; index < count; ++index) {
        const VoxelView view = views[index];
        const Point start = run.from_source(view);
        const Span lines = Footprint<true>(view, start).lines;
        float heights[depth + 2]{};
        for (int line = lines.first(); line <= lines.last(shape.lines); ++line) {
            const Point ray = view.ray(line, view.pixel_step.z > 0 ? 0 : shape.line_pixels - 1);
            const Crossing crossing(ray, start);
            const float rise = crossing.share * fabsf(view.pixel_step.z);
            const float step = __fdividef(1, rise);
            const float first = (start.z - 1 - crossing.share * ray.z) * step;
            if (!crossing.counts() || first >= shape.line_pixels - 1 || first + (depth + 1) * step <= 0) {
                continue;
            }
            // Half a pixel keeps rounding from putting the first look below its piece.
            const int piece = __float2int_rd(__fdividef(first - 0.5F, reach)) + 1;
            const float2* const middle = ramps + middle_of_piece(shape, reach, index, piece, line);
            const float first_place = first - piece * reach;
#pragma unroll
            for (int z = 0; z < depth + 2; ++z) {
                const float place = fmaf(z, step, first_place);
                const float2 ramp = ramp_at(middle, place, shape.lines);
                heights[z] = fmaf(crossing.weight * rise, fmaf(ramp.y, place, ramp.x), heights[z]);
            }
        }
#pragma unroll
        for (int z = 0; z < depth; ++z) {
            sums[z] += (heights[z + 2] - heights[z + 1]) - (heights[z + 1] - heights[z]);
        }
    }
    run.add_to(shape, volume, [&](int z) { return sums[z]; });
}

/// For any panel whose rays all cross planes of x or y.
extern "C" __global__ void __launch_bounds__(256)
    gather_rays(ProjectionShape shape_argument, const VoxelView* __restrict__ views, int count,
                const float* __restrict__ images, float* __restrict__ volume) {
    const ProjectionShape shape = known(shape_argument);
    __shared__ float sums[depth + 2][256];  // From the voxel below the run. Registers cannot be indexed.
    const Run run;
    if (!run.exists(shape)) {
        return;
    }
    for (auto& level : sums) {
        level[threadIdx.x] = 0;
    }
    for (int index = 0; index < count; ++index, images += shape.lines * shape.line_pixels) {
        const VoxelView view = views[index];
        const Point start = run.from_source(view);
        const auto [lines, pixels] = Footprint<false>(view, start);
        for (int line = lines.first(); line <= lines.last(shape.lines); ++line) {
#pragma unroll 4
            for (int pixel = pixels.first(); pixel <= pixels.last(shape.line_pixels); ++pixel) {
                const Point ray = view.ray(line, pixel);
                const Crossing crossing(ray, start);
                const float value = crossing.weight * images[line * shape.line_stride + pixel * shape.pixel_stride];
                const float height = fmaf(crossing.share, ray.z, 1 - start.z);
                if (const int level = __float2int_rd(height); crossing.counts() && within(level, depth + 1)) {
                    const float upper = value * (height - level);
                    sums[level][threadIdx.x] += value - upper;
                    sums[level + 1][threadIdx.x] += upper;
                }
            }
        }
    }
    run.add_to(shape, volume, [&](int z) { return sums[z + 1][threadIdx.x]; });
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
