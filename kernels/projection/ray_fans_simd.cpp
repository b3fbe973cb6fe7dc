// A vector holds a fan's rays. In each plane of voxels they meet a short run of a few neighbouring columns, so those
// runs are loaded whole, and permutes match rays and voxels. No gather or scatter is needed.
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <utility>

#include "kernels/projection/ray_fans.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/projection/ray_fans_simd.cpp"
#include <hwy/foreach_target.h>
// The header below is read once for each target.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace conetrack::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
constexpr hn::ScalableTag<float> floats;
constexpr hn::RebindToSigned<decltype(floats)> ints;
constexpr int lanes = static_cast<int>(hn::MaxLanes(floats));
using Floats = hn::Vec<decltype(floats)>;
using Ints = hn::Vec<decltype(ints)>;

constexpr int most_columns = 8;

HWY_INLINE Floats all(double value) {
    return hn::Set(floats, static_cast<float>(value));
}

HWY_INLINE Floats hat(Floats distance) {
    return hn::ZeroIfNegative(hn::Sub(all(1), hn::Abs(distance)));
}

/// Where the rays are along one axis: the first in double precision, and the others from it.
struct Spread {
    Floats by_distance;  ///< For each voxel between the source and the plane.
    double source;
    double slope;
    double lowest;
    double highest;

    /// `mains` are the rays' lengths along their main axis, which grow by `main_step` from one to the next.
    HWY_INLINE static Spread of(double source, double first, double step, double main, double main_step, Floats mains,
                                int count) {
        const double slope = first / main;
        const double change = step - slope * main_step;
        const double last = (count - 1) * change / (main + (count - 1) * main_step);
        return {.by_distance = hn::Div(hn::Mul(hn::Min(hn::Iota(floats, 0), all(count - 1)), all(change)), mains),
                .source = source,
                .slope = slope,
                .lowest = slope + std::min(last, 0.0),
                .highest = slope + std::max(last, 0.0)};
    }

    /// How many voxels the rays can touch, if they are wider by `margin` voxels.
    [[nodiscard]] int width(double distance, double margin) const {
        return static_cast<int>(std::ceil(std::min(distance * (highest - lowest) + margin, 1e6))) + 2;
    }

    /// Keeps the distances at which some ray is within a voxel of the volume.
    HWY_INLINE void narrow(int size, double& nearest, double& farthest) const {
        for (const auto& [room, rate] : {std::pair(source + 1, highest), std::pair(size - source, -lowest)}) {
            const double limit = -room / (rate == 0 ? 1e-30 : rate);
            nearest = rate >= 0 ? std::max(nearest, limit) : nearest;
            farthest = rate < 0 ? std::min(farthest, limit) : farthest;
        }
    }

    [[nodiscard]] HWY_INLINE int first_voxel(double distance) const {
        return static_cast<int>(source + distance * lowest + 64) - 64;  // A floor, as it is above -64.
    }

    [[nodiscard]] HWY_INLINE float first_ray_from(int voxel, double distance) const {
        return static_cast<float>(source + distance * slope - voxel);
    }
};

/// Where a fan meets one plane.
struct Crossing {
    std::ptrdiff_t offset;  ///< Of the lowest voxel of the first column.
    Floats sides;           ///< From that voxel.
    Floats heights;
    float inverse_distance;
};

/// Up to `lanes` rays that all cross the planes of x, or all those of y, in one direction.
struct Bundle {
    Spread side;
    Spread height;
    Floats lengths_mm;  ///< From one plane to the next.
    IndexSpan planes;
    int count;
    double source;
    int side_size;
    std::ptrdiff_t plane_stride;
    std::ptrdiff_t side_stride;
    int columns;
    int heights;

    template <class Value>
    HWY_INLINE static Bundle of(const VoxelColumns<Value>& voxels, const RayFan& fan, int axis) {
        const Triple<double>& ray = fan.first_ray;
        const Triple<double>& step = fan.step;
        const Triple<double>& source = fan.source;
        const double sign = std::copysign(1.0, ray.from(axis).x);
        const double main = sign * ray.from(axis).x;
        const double main_step = sign * step.from(axis).x;
        const Floats index = hn::Min(hn::Iota(floats, 0), all(fan.count - 1));
        const auto along = [&](int which)
                               HWY_ATTR { return hn::MulAdd(index, all(step.from(which).x), all(ray.from(which).x)); };
        const Floats mains = hn::Abs(along(axis));
        const auto spread = [&](int which) HWY_ATTR {
            return Spread::of(source.from(which).x, ray.from(which).x, step.from(which).x, main, main_step, mains,
                              fan.count);
        };
        Floats squared_mm = hn::Zero(floats);
        for (const int which : {0, 1, 2}) {
            const Floats part_mm = hn::Mul(along(which), all(voxels.spacing_mm.from(which).x));
            squared_mm = hn::MulAdd(part_mm, part_mm, squared_mm);
        }
        const double from = source.from(axis).x;
        const int size = voxels.size.from(axis).x;
        Bundle bundle{.side = spread(1 - axis),
                      .height = spread(2),
                      .lengths_mm = hn::Div(hn::Sqrt(squared_mm), mains),
                      .planes = {},
                      .count = fan.count,
                      .source = from,
                      .side_size = voxels.size.from(1 - axis).x,
                      .plane_stride = voxels.strides.from(axis).x,
                      .side_stride = voxels.strides.from(1 - axis).x,
                      .columns = 0,
                      .heights = 0};
        double nearest = 1e-9;
        double farthest = sign > 0 ? size - 0.5 - from : from + 0.5;
        bundle.side.narrow(bundle.side_size, nearest, farthest);
        bundle.height.narrow(voxels.size.z, nearest, farthest);
        const auto plane_at = [&](double place) { return static_cast<int>(std::clamp<double>(place, 0, size)); };
        bundle.planes = {.first = plane_at(std::ceil(sign > 0 ? from + nearest : from - farthest)),
                         .end = plane_at(std::floor(sign > 0 ? from + farthest : from - nearest) + 1)};
        farthest = std::max(farthest, 0.0);
        // Rounding must neither give an upright panel a third column, nor take a ray past the loaded heights.
        bundle.columns = bundle.side.width(farthest, -1e-6);
        bundle.heights = bundle.height.width(farthest, 1e-3);
        return bundle;
    }

    [[nodiscard]] bool fits() const { return columns <= most_columns && heights <= 2 * lanes; }

    [[nodiscard]] int column_count() const { return std::min(columns, side_size); }

    template <class Visit>
    HWY_INLINE void for_each_crossing(int first, int end, const Visit& visit) const {
        constexpr int block = 32;  // The compiler vectorises the first loop over so many planes.
        const int last_column = side_size - column_count();
        end = std::min(end, planes.end);
        for (first = std::max(first, planes.first); first < end; first += block) {
            struct {
                std::array<int, block> column, z;
                std::array<float, block> side, height, distance, inverse;
            } at;  // NOLINT(*-member-init)
            for (int k = 0; k < block; ++k) {
                const double distance = std::abs(lesser(first + k, end - 1) - source);
                at.column[k] = clamped(side.first_voxel(distance), 0, last_column);
                at.z[k] = height.first_voxel(distance);
                at.side[k] = side.first_ray_from(at.column[k], distance);
                at.height[k] = height.first_ray_from(at.z[k], distance);
                at.distance[k] = static_cast<float>(distance);
                at.inverse[k] = 1 / at.distance[k];
            }
            for (int k = 0; k < std::min(block, end - first); ++k) {
                const Floats distance = hn::Set(floats, at.distance[k]);
                visit(Crossing{.offset = (first + k) * plane_stride + at.column[k] * side_stride + at.z[k],
                               .sides = hn::MulAdd(side.by_distance, distance, hn::Set(floats, at.side[k])),
                               .heights = hn::MulAdd(height.by_distance, distance, hn::Set(floats, at.height[k])),
                               .inverse_distance = at.inverse[k]});
            }
        }
    }
};

template <int windows>
HWY_INLINE Floats pick(const float* run, Ints index) {
    if constexpr (windows == 1) {
        return hn::TableLookupLanes(hn::LoadU(floats, run), hn::IndicesFromVec(floats, index));
    } else {
        return hn::TwoTablesLookupLanes(floats, hn::LoadU(floats, run), hn::LoadU(floats, run + lanes),
                                        hn::IndicesFromVec(floats, index));
    }
}

/// `known_columns` is their number, or 0.
template <int windows, int known_columns>
HWY_INLINE Floats sum_bundle(const Bundle& bundle, const float* voxels) {
    const int columns = known_columns > 0 ? known_columns : bundle.column_count();
    Floats sums = hn::Zero(floats);
    bundle.for_each_crossing(0, bundle.planes.end, [&](const Crossing& crossing) HWY_ATTR {
        const Ints lower = hn::ConvertInRangeTo(ints, crossing.heights);
        const Ints upper = hn::Add(lower, hn::Set(ints, 1));
        Floats low = hn::Zero(floats);
        Floats high = hn::Zero(floats);
        Floats sides = crossing.sides;
        const float* run = voxels + crossing.offset;
        for (int column = 0; column < columns; ++column, run += bundle.side_stride, sides = hn::Sub(sides, all(1))) {
            low = hn::MulAdd(hat(sides), pick<windows>(run, lower), low);
            high = hn::MulAdd(hat(sides), pick<windows>(run, upper), high);
        }
        const Floats fraction = hn::Sub(crossing.heights, hn::ConvertTo(floats, lower));
        sums = hn::Add(sums, hn::MulAdd(fraction, hn::Sub(high, low), low));
    });
    return hn::Mul(sums, bundle.lengths_mm);
}

template <int windows>
HWY_INLINE Floats sum_bundle(const Bundle& bundle, const float* voxels) {
    switch (bundle.column_count()) {
        case 2:
            return sum_bundle<windows, 2>(bundle, voxels);
        case 3:
            return sum_bundle<windows, 3>(bundle, voxels);
        default:
            return sum_bundle<windows, 0>(bundle, voxels);
    }
}

/// Which of a bundle's rays can pass within a voxel of a height: `count` in a row.
struct Looks {
    float rays_per_slope;
    float reach;
    int count;
    int latest_first;

    HWY_INLINE static Looks of(const Bundle& bundle, const Planes& planes) {
        const double last = bundle.count - 1;
        const double rise = hn::ExtractLane(bundle.height.by_distance, lanes - 1) / std::max(last, 1.0);
        const double rays_per_slope = std::abs(rise) > 1e-12 ? 1 / rise : 1e12;
        const Floats even = hn::Mul(bundle.height.by_distance, all(rays_per_slope));
        const double unevenness = hn::ReduceMax(floats, hn::AbsDiff(even, hn::Min(hn::Iota(floats, 0), all(last))));
        const double nearest = std::max({planes.first - bundle.source, bundle.source - (planes.end - 1), 1e-9});
        const double reach = std::abs(rays_per_slope) / nearest + unevenness;
        const auto count = static_cast<int>(std::min<double>(2 * reach + 1, bundle.count));
        return {.rays_per_slope = static_cast<float>(rays_per_slope),
                .reach = static_cast<float>(reach),
                .count = count,
                .latest_first = bundle.count - count};
    }

    [[nodiscard]] HWY_INLINE Ints first(const Crossing& crossing, Floats heights) const {
        const Floats place = hn::MulAdd(hn::Sub(heights, hn::BroadcastLane<0>(crossing.heights)),
                                        hn::Set(floats, rays_per_slope * crossing.inverse_distance), all(1 - reach));
        return hn::ConvertInRangeTo(ints, hn::Clamp(place, all(0), all(latest_first)));
    }
};

/// Adds to the voxels of `columns` columns from `column`. Each looks at the few rays that can pass it.
template <int columns>
HWY_INLINE void spread_columns(const Bundle& bundle, int column, Floats values, const Planes& planes, float* voxels) {
    const Looks looks = Looks::of(bundle, planes);
    voxels += column * bundle.side_stride;
    bundle.for_each_crossing(planes.first, planes.end, [&](const Crossing& crossing) HWY_ATTR {
        for (int z = 0; z < bundle.heights; z += lanes) {
            const Floats heights = hn::Iota(floats, z);
            // NOLINTBEGIN(*-avoid-c-arrays): std::array drops a vector's attributes.
            Floats weighted[columns];
            Floats sums[columns];
            // NOLINTEND(*-avoid-c-arrays)
            for (int k = 0; k < columns; ++k) {
                weighted[k] = hn::Mul(values, hat(hn::Sub(crossing.sides, all(column + k))));
                sums[k] = hn::Zero(floats);
            }
            Ints ray = looks.first(crossing, heights);
            for (int look = 0; look < looks.count; ++look, ray = hn::Add(ray, hn::Set(ints, 1))) {
                const auto lane = hn::IndicesFromVec(floats, ray);
                const Floats weight = hat(hn::Sub(hn::TableLookupLanes(crossing.heights, lane), heights));
                for (int k = 0; k < columns; ++k) {
                    sums[k] = hn::MulAdd(weight, hn::TableLookupLanes(weighted[k], lane), sums[k]);
                }
            }
            for (int k = 0; k < columns; ++k) {
                float* const run = voxels + crossing.offset + k * bundle.side_stride + z;
                hn::StoreU(hn::Add(hn::LoadU(floats, run), sums[k]), floats, run);
            }
        }
    });
}

HWY_INLINE void spread_bundle(const Bundle& bundle, Floats values, const Planes& planes, float* voxels) {
    values = hn::Mul(values, bundle.lengths_mm);
    for (int column = 0; column < bundle.column_count(); column += 3) {
        const int left = bundle.column_count() - column;
        if (left == 1) {
            spread_columns<1>(bundle, column, values, planes, voxels);
        } else if (left == 2) {
            spread_columns<2>(bundle, column, values, planes, voxels);
        } else {
            spread_columns<3>(bundle, column, values, planes, voxels);
        }
    }
}

/// For a ray whose main axis is z: calls `visit` with the voxels that it meets, and their weights in mm.
template <class Value, class Visit>
void follow_steep_ray(const VoxelColumns<Value>& voxels, const RayFan& fan, int first, int end, const Visit& visit) {
    const auto [x, y, z] = fan.first_ray;
    const auto path = JosephRay<double>::of(fan.source, fan.first_ray, voxels.size);
    const double length_mm =
        std::hypot(x * voxels.spacing_mm.x, y * voxels.spacing_mm.y, z * voxels.spacing_mm.z) / path.extent;
    for (int plane = std::max(path.first, first); plane < std::min(path.last + 1, end); ++plane) {
        const double across = path.across + plane * path.across_step;
        const double up = path.up + plane * path.up_step;
        for (int corner = 0; corner < 4; ++corner) {
            const int a = static_cast<int>(std::floor(across)) + corner % 2;
            const int b = static_cast<int>(std::floor(up)) + corner / 2;
            if (within(a, voxels.size.x) && within(b, voxels.size.y)) {
                visit(voxels.first[a * voxels.strides.x + b * voxels.strides.y + plane],
                      static_cast<float>(length_mm * (1 - std::abs(across - a)) * (1 - std::abs(up - b))));
            }
        }
    }
}

/// Cuts a fan into the largest bundles that fit, and single steep rays. Both calls get their first ray's number.
template <class Value, class OnBundle, class OnSteepRay>
HWY_INLINE void cut(const VoxelColumns<Value>& voxels, const RayFan& fan, int only_axis, const OnBundle& on_bundle,
                    const OnSteepRay& on_steep_ray) {
    const auto axis_of = [&](const Triple<double>& ray) { return JosephRay<double>::of({}, ray, {}).axis; };
    for (int first = 0, count = lanes; first < fan.count;) {
        const RayFan part{.source = fan.source,
                          .first_ray = fan.ray(first),
                          .step = fan.step,
                          .count = std::min(count, fan.count - first)};
        const Triple<double> last = fan.ray(first + part.count - 1);
        const int axis = axis_of(part.first_ray);
        const bool is_alike = axis_of(last) == axis && last.from(axis).x * part.first_ray.from(axis).x > 0;
        if (is_alike && only_axis >= 0 && axis != only_axis) {
            first += part.count;
        } else if (part.count == 1 && (!is_alike || axis == 2)) {
            if (is_alike) {
                on_steep_ray(part, first);
            }
            ++first;
        } else if (!is_alike || axis == 2) {
            count = part.count / 2;
        } else if (const Bundle bundle = Bundle::of(voxels, part, axis); bundle.fits()) {
            on_bundle(bundle, first);
            first += part.count;
        } else {
            count = (part.count + 1) / 2;
        }
    }
}

RayFan::Values sum(const VoxelColumns<const float>& voxels, const RayFan& fan) {
    RayFan::Values sums{};
    const auto on_bundle = [&](const Bundle& bundle, int first) HWY_ATTR {
        hn::StoreN(bundle.heights <= lanes ? sum_bundle<1>(bundle, voxels.first) : sum_bundle<2>(bundle, voxels.first),
                   floats, &sums[first], bundle.count);
    };
    cut(voxels, fan, -1, on_bundle, [&](const RayFan& ray, int index) {
        follow_steep_ray(voxels, ray, 0, voxels.size.z,
                         [&](float voxel, float weight) { sums[index] += weight * voxel; });
    });
    return sums;
}

void spread(const VoxelColumns<float>& voxels, const RayFan& fan, const RayFan::Values& values, const Planes& planes) {
    const auto on_bundle = [&](const Bundle& bundle, int first) HWY_ATTR {
        spread_bundle(bundle, hn::LoadN(floats, &values[first], bundle.count), planes, voxels.first);
    };
    cut(voxels, fan, planes.axis, on_bundle, [&](const RayFan& ray, int index) {
        follow_steep_ray(voxels, ray, planes.first, planes.end,
                         [&](float& voxel, float weight) { voxel += weight * values[index]; });
    });
}

}  // namespace
}  // namespace conetrack::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace conetrack {

RayFan::Values sum_fan(SimdTarget target, const VoxelColumns<const float>& voxels, const RayFan& fan) {
    return CONETRACK_FOR_TARGET(target, sum)(voxels, fan);
}

void spread_fan(SimdTarget target, const VoxelColumns<float>& voxels, const RayFan& fan, const RayFan::Values& values,
                const Planes& planes) {
    CONETRACK_FOR_TARGET(target, spread)(voxels, fan, values, planes);
}

}  // namespace conetrack
#endif
