// A vector holds consecutive voxels along z. They fall in one pair of panel columns, within a short run of rows, so
// that run is loaded whole and blended, and permutes pick each voxel's two rows. No gather is needed.
#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>

#include "kernels/backprojection/cpu_backprojector.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/backprojection/backprojection_simd.cpp"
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

/// Rows are fixed point with a float's 23 fraction bits, so the fraction becomes a float without a conversion.
constexpr int fraction_bits = 23;
constexpr std::int32_t fraction_mask = (1 << fraction_bits) - 1;

/// Past this many vectors of rows, copying pairs is faster. Only AVX-512 permutes two vectors at once.
constexpr int max_windows = lanes >= 16 ? 8 : 4;
static_assert((max_windows + 1) * lanes <= ColumnStack::guard_rows);

/// Each column of a tile in one view. Only the vectors from `first` to `end` fall on the panel.
struct Shadows {
    template <class T>
    using Field = std::array<T, VoxelTile::columns>;

    alignas(64) Field<float> left_weight;
    alignas(64) Field<float> right_weight;
    alignas(64) Field<float> first_row;
    alignas(64) Field<float> row_step;
    alignas(64) Field<std::int32_t> left_column;
    alignas(64) Field<std::int32_t> first;
    alignas(64) Field<std::int32_t> end;
};

/// UprightView::shadow for a whole tile. Returns the largest row step.
HWY_INLINE float cast_shadows(const UprightView& view, const VoxelTile& tile, PanelSize panel, Shadows& out) {
    const auto all = [](auto value) HWY_ATTR { return hn::Set(floats, static_cast<float>(value)); };
    auto largest_step = hn::Zero(floats);
    for (int column = 0; column < VoxelTile::columns; column += lanes) {
        const auto index = hn::Iota(ints, column);
        const auto x = hn::Add(hn::ConvertTo(floats, hn::And(index, hn::Set(ints, VoxelTile::side - 1))), all(tile.x));
        const auto y = hn::Add(hn::ConvertTo(floats, hn::ShiftRight<2>(index)), all(tile.y));
        const auto depth = hn::MulAdd(all(view.wx), x, hn::MulAdd(all(view.wy), y, all(view.w0)));
        const auto inverse = hn::Div(all(1), hn::Max(depth, all(min_relative_depth)));
        const auto u = hn::Mul(hn::MulAdd(all(view.ux), x, hn::MulAdd(all(view.uy), y, all(view.u0))), inverse);
        const auto seen =
            hn::And(hn::Gt(depth, all(min_relative_depth)), hn::And(hn::Gt(u, all(-1)), hn::Lt(u, all(panel.columns))));
        const auto left = hn::Floor(u);
        const auto weight = hn::Mul(inverse, inverse);
        const auto right_weight = hn::Mul(hn::Sub(u, left), weight);
        const auto row = hn::MulAdd(all(view.vz * static_cast<float>(tile.z) + view.v0), inverse, all(view.source_row));
        const auto step = hn::Mul(all(view.vz), inverse);
        const auto vectors_per_row = hn::Mul(depth, all(1 / (view.vz * lanes)));
        const auto vector_at = [&](int panel_row, float bias) HWY_ATTR {
            const auto position = hn::MulAdd(hn::Sub(all(panel_row), row), vectors_per_row, all(bias));
            return hn::ConvertTo(ints, hn::IfThenElseZero(seen, hn::Clamp(position, all(0), all(tile.depth / lanes))));
        };
        hn::Store(hn::Sub(weight, right_weight), floats, &out.left_weight[column]);
        hn::Store(right_weight, floats, &out.right_weight[column]);
        hn::Store(row, floats, &out.first_row[column]);
        hn::Store(step, floats, &out.row_step[column]);
        hn::Store(hn::ConvertTo(ints, hn::IfThenElseZero(seen, left)), ints, &out.left_column[column]);
        hn::Store(vector_at(-1, 0), ints, &out.first[column]);
        hn::Store(vector_at(panel.rows, 1), ints, &out.end[column]);
        largest_step = hn::Max(largest_step, hn::IfThenElseZero(seen, step));
    }
    return hn::ReduceMax(floats, largest_step);
}

/// The permutes of AVX2 and AVX-512 ignore an index's upper bits, but a debug build of Highway checks them.
template <int count>
HWY_INLINE Ints wrapped(Ints index) {
    if constexpr (HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2 && !HWY_IS_DEBUG_BUILD) {
        return index;
    } else {
        return hn::And(index, hn::Set(ints, count - 1));
    }
}

/// From `windows` vectors, of which the first is number `first` of the whole run.
template <int windows, int first = 0>
HWY_INLINE Floats pick(const Floats* window, Ints index) {
    if constexpr (windows == 1) {
        return hn::TableLookupLanes(window[0], hn::IndicesFromVec(floats, wrapped<lanes>(index)));
    } else if constexpr (windows == 2) {
        return hn::TwoTablesLookupLanes(floats, window[0], window[1],
                                        hn::IndicesFromVec(floats, wrapped<2 * lanes>(index)));
    } else {
        constexpr int split = windows > 4 ? 4 : 2;
        const auto upper = hn::RebindMask(floats, hn::Gt(index, hn::Set(ints, (first + split) * lanes - 1)));
        return hn::IfThenElse(upper, pick<windows - split, first + split>(window + split, index),
                              pick<split, first>(window, index));
    }
}

HWY_INLINE Floats blend(const float* left, const float* right, Floats left_weight, Floats right_weight) {
    return hn::MulAdd(hn::LoadU(floats, left), left_weight, hn::Mul(hn::LoadU(floats, right), right_weight));
}

HWY_INLINE void accumulate(Floats low, Floats high, Floats fraction, float* sums) {
    hn::Store(hn::MulAdd(fraction, hn::Sub(high, low), hn::Add(low, hn::Load(floats, sums))), floats, sums);
}

template <int windows>
HWY_INLINE void add_by_permutes(const Shadows& shadows, int column, const float* left, const float* right,
                                float* sums) {
    constexpr float unit = 1 << fraction_bits;
    const auto left_weight = hn::Set(floats, shadows.left_weight[column]);
    const auto right_weight = hn::Set(floats, shadows.right_weight[column]);
    const auto step = static_cast<std::int32_t>(shadows.row_step[column] * unit);
    const auto lane_offsets = hn::Mul(hn::Iota(ints, 0), hn::Set(ints, step));
    const std::int64_t vector_step = std::int64_t{step} * lanes;
    const std::ptrdiff_t first = shadows.first[column];
    std::int64_t position = static_cast<std::int64_t>(shadows.first_row[column] * unit) + first * vector_step;
    const auto one = hn::Set(floats, 1);
    const float* const end = sums + std::ptrdiff_t{shadows.end[column]} * lanes;
    for (sums += first * lanes; sums < end; sums += lanes, position += vector_step) {
        const std::ptrdiff_t base = position >> fraction_bits;
        Floats window[windows];  // NOLINT(*-avoid-c-arrays): std::array drops the vector's attributes.
        for (std::ptrdiff_t k = 0; k < windows; ++k) {
            window[k] = blend(left + base + k * lanes, right + base + k * lanes, left_weight, right_weight);
        }
        const auto rows = hn::Add(hn::Set(ints, static_cast<std::int32_t>(position) & fraction_mask), lane_offsets);
        const auto index = hn::ShiftRight<fraction_bits>(rows);
        const auto fraction =
            hn::Sub(hn::OrAnd(one, hn::BitCast(floats, rows), hn::BitCast(floats, hn::Set(ints, fraction_mask))), one);
        const auto low = pick<windows>(window, index);
        const auto high = pick<windows>(window, hn::Add(index, hn::Set(ints, 1)));
        accumulate(low, high, fraction, sums);
    }
}

/// For voxels several times coarser than the pixels, where most of a window would go unused. Plain 8-byte moves line
/// up each voxel's two rows; gather instructions are several times slower on AMD's processors.
HWY_INLINE void add_by_pairs(const Shadows& shadows, int column, const float* left, const float* right, int panel_rows,
                             float* sums) {
    const std::ptrdiff_t first = std::ptrdiff_t{shadows.first[column]} * lanes;
    const std::ptrdiff_t end = std::ptrdiff_t{shadows.end[column]} * lanes;
    HWY_ALIGN std::array<std::int32_t, VoxelTile::max_depth> indices;
    HWY_ALIGN std::array<float, VoxelTile::max_depth> fractions;
    HWY_ALIGN std::array<float, std::size_t{2} * VoxelTile::max_depth> left_pairs;
    HWY_ALIGN std::array<float, std::size_t{2} * VoxelTile::max_depth> right_pairs;
    for (std::ptrdiff_t z = first; z < end; z += lanes) {
        const auto steps = hn::ConvertTo(floats, hn::Iota(ints, z));
        auto rows =
            hn::MulAdd(steps, hn::Set(floats, shadows.row_step[column]), hn::Set(floats, shadows.first_row[column]));
        rows = hn::Clamp(rows, hn::Set(floats, -1), hn::Set(floats, static_cast<float>(panel_rows)));
        hn::Store(hn::ConvertTo(ints, hn::Floor(rows)), ints, &indices[z]);
        hn::Store(hn::Sub(rows, hn::Floor(rows)), floats, &fractions[z]);
    }
    for (std::ptrdiff_t start = first; start < end; start += lanes) {
        HWY_UNROLL(16)
        for (std::ptrdiff_t z = start; z < start + lanes; ++z) {
            const std::ptrdiff_t row = indices[z];
            std::memcpy(&left_pairs[2 * z], left + row, 2 * sizeof(float));
            std::memcpy(&right_pairs[2 * z], right + row, 2 * sizeof(float));
        }
    }
    const auto left_weight = hn::Set(floats, shadows.left_weight[column]);
    const auto right_weight = hn::Set(floats, shadows.right_weight[column]);
    for (std::ptrdiff_t z = first; z < end; z += lanes) {
        const auto lower = blend(&left_pairs[2 * z], &right_pairs[2 * z], left_weight, right_weight);
        const auto upper = blend(&left_pairs[2 * z + lanes], &right_pairs[2 * z + lanes], left_weight, right_weight);
        accumulate(hn::ConcatEven(floats, upper, lower), hn::ConcatOdd(floats, upper, lower),
                   hn::Load(floats, &fractions[z]), sums + z);
    }
}

template <int windows>
HWY_INLINE void add_view(float rows_needed, const Shadows& shadows, const ColumnStack& panels, int slot,
                         const VoxelTile& tile) {
    if constexpr (windows <= max_windows) {
        if (rows_needed > windows * lanes) {
            add_view<windows + 1>(rows_needed, shadows, panels, slot, tile);
            return;
        }
    }
    const float* const first_column = panels.first + slot * panels.slot_stride;
    const std::ptrdiff_t stride = panels.column_stride;
    float* sums = tile.sums;
    for (int column = 0; column < VoxelTile::columns; ++column, sums += tile.depth) {
        if (shadows.first[column] >= shadows.end[column]) {
            continue;
        }
        const float* const left = first_column + shadows.left_column[column] * stride;
        if constexpr (windows <= max_windows) {
            add_by_permutes<windows>(shadows, column, left, left + stride, sums);
        } else {
            add_by_pairs(shadows, column, left, left + stride, panels.panel.rows, sums);
        }
    }
}

void add_views(const ColumnStack& panels, int first_slot, std::span<const UprightView> views, const VoxelTile& tile) {
    Shadows shadows{};
    for (int slot = first_slot; slot < first_slot + std::ssize(views); ++slot) {
        const float row_step = cast_shadows(views[slot - first_slot], tile, panels.panel, shadows);
        // The first voxel lies less than one row into the window, and the last also needs the row above it.
        add_view<1>(row_step * (lanes - 1) + 2, shadows, panels, slot, tile);
    }
}

}  // namespace
}  // namespace conetrack::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace conetrack {

void backproject_tile(SimdTarget target, const ColumnStack& panels, int first_slot, std::span<const UprightView> views,
                      const VoxelTile& tile) {
    CONETRACK_FOR_TARGET(target, add_views)(panels, first_slot, views, tile);
}

}  // namespace conetrack
#endif
