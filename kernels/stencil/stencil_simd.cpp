// The CPU's generator. The compiler vectorises a stencil along a row, once for each target. A task marches along z
// with few enough rows that their planes stay in the cache.
#include "kernels/stencil/stencil_simd.h"

#include <oneapi/tbb/parallel_for.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstring>
#include <numeric>
#include <vector>

#include "core/numbers.h"
#include "kernels/cpu/cache_lines.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/stencil/stencil_simd.cpp"
#include <hwy/foreach_target.h>
// The headers below are read once for each target.
#include <hwy/cache_control.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace conetrack::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
constexpr hn::ScalableTag<float> floats;
constexpr int lanes = static_cast<int>(hn::MaxLanes(floats));

/// The rows and planes of one task.
struct Block {
    int first_y;
    int end_y;
    int first_z;
    int end_z;
};

/// Past the field's faces, the outermost rows repeat.
HWY_INLINE std::ptrdiff_t row_offset(const StencilShape& shape, int y, int z) {
    return (std::ptrdiff_t{clamped(z, 0, shape.size_z - 1)} * shape.size_y + clamped(y, 0, shape.size_y - 1)) *
           shape.size_x;
}

/// Gives a stencil one of its arguments along a row.
template <class Argument>
struct Feed {
    float* values;
    const float* upcoming;  ///< What to fetch meanwhile.

    Feed(const StencilShape& shape, float* field, int y, int z)
        : values(field + row_offset(shape, y, z)), upcoming(values + shape.size_x) {}

    [[nodiscard]] Argument at(int x, bool /*is_near_end*/) const { return values[x]; }
};

template <int radius>
struct Feed<Neighbours<radius>> {
    static constexpr int side = Neighbours<radius>::side;

    Neighbours<radius>::Rows rows;
    int last;
    const float* upcoming;

    Feed(const StencilShape& shape, const float* field, int y, int z)
        : rows(rows_round(shape, field, y, z, indices_below<side * side>())),
          last(shape.size_x - 1),
          upcoming(field + row_offset(shape, y + radius + 1, z + radius)) {}

    template <int... k>
    static auto rows_round(const StencilShape& shape, const float* field, int y, int z, Indices<k...> /*rows*/) {
        return typename Neighbours<radius>::Rows{
            {field + row_offset(shape, y + k % side - radius, z + k / side - radius)...}};
    }

    [[nodiscard]] Neighbours<radius> at(int x, bool is_near_end) const { return {rows, x, last, is_near_end}; }
};

double sum_row(const float* terms, int count) {
    auto sums = hn::Zero(floats);
    for (int x = 0; x < count; x += lanes) {
        sums = hn::Add(sums, hn::LoadN(floats, terms + x, count - x));
    }
    return hn::ReduceSum(floats, sums);
}

template <bool is_near_end, class Stencil, class... Feeds>
HWY_INLINE void run_voxels(const Stencil& stencil, int first, int count, float* results, const Feeds&... feeds) {
#pragma GCC ivdep
#pragma GCC unroll 1
    for (int k = 0; k < count; ++k) {
        if constexpr (SignatureOf<Stencil>::writes) {
            results[k] = stencil(feeds.at(first + k, is_near_end)...);
        } else if constexpr (SignatureOf<Stencil>::sums) {
            results[k] = stencil(feeds.at(first + k, is_near_end)...).term;
        } else {
            stencil(feeds.at(first + k, is_near_end)...);
        }
    }
}

/// One cache line at a time, so that memory and arithmetic work side by side. `streams` writes past the cache, which
/// saves reading what is about to be overwritten.
template <bool streams, class Stencil, class... Feeds>
HWY_INLINE void run_row(const Stencil& stencil, int width, float* results, const Feeds&... feeds) {
    const auto run_line = [&]<bool is_near_end>(int x) HWY_ATTR {
        (hwy::Prefetch(feeds.upcoming + x), ...);
        HWY_ALIGN std::array<float, line_floats> line;
        run_voxels<is_near_end>(stencil, x, line_floats, streams ? line.data() : results + x, feeds...);
        for (int k = 0; streams && k < line_floats; k += lanes) {
            hn::Stream(hn::Load(floats, &line[k]), floats, results + x + k);
        }
    };
    int x = 0;
    while (x + line_floats <= width) {
        run_line.template operator()<true>(x);
        for (x += line_floats; x + line_floats + SignatureOf<Stencil>::radius <= width; x += line_floats) {
            run_line.template operator()<false>(x);
        }
    }
    run_voxels<true>(stencil, x, width - x, results + x, feeds...);
}

template <class Stencil, class Result, class... Arguments, int... index>
[[gnu::flatten]] double march(const StencilCall& call, const Block& block, Signature<Result, Arguments...> kind,
                              Indices<index...> /*indices*/) {
    constexpr std::size_t cache_voxels = 4U << 20U;
    Stencil stencil{};  // No store can change a copy, so its members stay in registers.
    std::memcpy(&stencil, call.stencil.settings.data(), sizeof(stencil));
    const StencilShape shape = call.shape;
    const auto [result, arguments] = call.fields;
    const bool streams =
        call.voxels() > cache_voxels && shape.size_x % line_floats == 0 && ((arguments[index] != result) && ...);
    std::vector<float> terms(kind.writes ? 0 : shape.size_x);
    double sum = 0;
    for (int z = block.first_z; z < block.end_z; ++z) {
        for (int y = block.first_y; y < block.end_y; ++y) {
            float* const results = kind.writes ? result + row_offset(shape, y, z) : terms.data();
            if (kind.writes && streams) {
                run_row<true>(stencil, shape.size_x, results, Feed<Arguments>(shape, arguments[index], y, z)...);
            } else {
                run_row<false>(stencil, shape.size_x, results, Feed<Arguments>(shape, arguments[index], y, z)...);
            }
            sum += kind.sums ? sum_row(results, shape.size_x) : 0;
        }
    }
    hwy::FlushStream();
    return sum;
}

template <class Stencil>
double run_block(const StencilCall& call, const Block& block) {
    return march<Stencil>(call, block, SignatureOf<Stencil>(), indices_below<SignatureOf<Stencil>::arguments>());
}

template <class... Stencil>
auto runner_of(int index, StencilList<Stencil...> /*list*/) {
    return std::array{&run_block<Stencil>...}.at(index);
}

double run_stencil(const StencilCall& call) {
    constexpr int kept_floats = 64 << 10;  // Well within a second-level cache.
    constexpr int most_planes = 32;
    const auto [width, height, depth] = call.shape;
    const int across = divide_up(height, std::clamp(kept_floats / (2 * call.stencil.radius + 1) / width, 8, 64));
    const int along = divide_up(depth, call.stencil.radius == 0 ? 1 : most_planes);
    const auto runner = runner_of(call.stencil.index, Stencils());
    std::vector<double> sums(static_cast<std::size_t>(across) * along);
    tbb::parallel_for(0, across * along, [&](int task) HWY_ATTR {
        const int band = task % across;
        const int layer = task / across;
        sums[task] = runner(call, {.first_y = band * height / across,
                                   .end_y = (band + 1) * height / across,
                                   .first_z = layer * depth / along,
                                   .end_z = (layer + 1) * depth / along});
    });
    return std::accumulate(sums.begin(), sums.end(), 0.0);
}

}  // namespace
}  // namespace conetrack::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace conetrack {

double run_stencil_on_cpu(SimdTarget target, const StencilCall& call) {
    return CONETRACK_FOR_TARGET(target, run_stencil)(call);
}

}  // namespace conetrack
#endif
