// Positions and cubic weights are found for a run of rows at once. A sample then takes four loads of four neighbours
// each, which needs no gather.
#include "kernels/rebinning/rebinning_simd.h"

#include <algorithm>
#include <array>
#include <cstddef>
#include <functional>

#include "kernels/image/image_simd.h"
#include "kernels/sheets/sheet_plan.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/rebinning/rebinning_simd.cpp"
#include <hwy/foreach_target.h>
// The header below is read once for each target.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace conetrack::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
constexpr hn::FixedTag<float, 4> four;
constexpr int run = sheet_granule;

template <class T>
using Run = std::array<T, run>;

HWY_INLINE auto cubic_weights(float fraction) {
    const auto term = [](float Cubic::* member) HWY_ATTR {
        return hn::Dup128VecFromValues(four, catmull_rom(-1).*member, catmull_rom(0).*member, catmull_rom(1).*member,
                                       catmull_rom(2).*member);
    };
    const auto t = hn::Set(four, fraction);
    return hn::MulAdd(hn::MulAdd(hn::MulAdd(term(&Cubic::t3), t, term(&Cubic::t2)), t, term(&Cubic::t1)), t,
                      term(&Cubic::t0));
}

/// Adds `resampled` for a run of rows to four parts of each row's sum.
HWY_INLINE void add_samples(const OrientedImage& image, const Homography& map, float column, float first_row,
                            const Run<int>& is_usable, Run<std::array<float, 4>>& parts) {
    Run<int> left;
    Run<int> top;
    Run<float> across;
    std::array<Run<float>, 4> down;
#pragma GCC unroll 1
    for (int k = 0; k < run; ++k) {
        const float row = first_row + static_cast<float>(k);
        const float scale = 1 / map.w.at(column, row);
        const float x = clamped(map.x.at(column, row) * scale, 0.0F, static_cast<float>(image.columns));
        const float y = clamped(map.y.at(column, row) * scale, 0.0F, static_cast<float>(image.rows));
        left[k] = static_cast<int>(x);
        top[k] = static_cast<int>(y);
        across[k] = x - static_cast<float>(left[k]);
        for (int tap = 0; tap < 4; ++tap) {
            down[tap][k] = catmull_rom(tap - 1).at(y - static_cast<float>(top[k]));
        }
    }
    for (int k = 0; k < run; ++k) {
        if (is_usable[k] == 0) {
            continue;
        }
        if (left[k] < 1 || left[k] + 2 >= image.columns || top[k] < 1 || top[k] + 2 >= image.rows) {
            parts[k][0] += resampled(image, map, column, first_row + static_cast<float>(k));
            continue;
        }
        const float* pixels = image.address(left[k] - 1, top[k] - 1);
        auto blend = hn::Zero(four);
        for (int tap = 0; tap < 4; ++tap, pixels += image.row_stride) {
            blend = hn::MulAdd(hn::LoadU(four, pixels), hn::Set(four, down[tap][k]), blend);
        }
        hn::StoreU(hn::MulAdd(blend, cubic_weights(across[k]), hn::LoadU(four, parts[k].data())), four,
                   parts[k].data());
    }
}

[[gnu::flatten]] void rebin(SimdTarget target, const RebinningRule rule, const RebinnedView view, const float* stored,
                            float* HWY_RESTRICT sums, float* HWY_RESTRICT weights) {
    const auto image = OrientedImage::of(stored, rule.stored_columns, rule.stored_rows, false, false);
    const float per_sample = 1 / static_cast<float>(view.row_samples * view.column_samples);
    for (int line = view.columns.first; line < view.columns.end; ++line) {
        const auto column = static_cast<float>(line);
        const float share = rule.share(view, column);
        for (int first = 0; first < rule.rows; first += run) {
            const auto row_at = [&](int k) { return static_cast<float>(first + k); };
            Run<int> is_usable;
#pragma GCC unroll 1
            for (int k = 0; k < run; ++k) {
                is_usable[k] = rule.is_usable(view, column, row_at(k)) ? 1 : 0;
            }
            Run<std::array<float, 4>> parts{};
            for (int j = 0; j < view.row_samples; ++j) {
                for (int i = 0; i < view.column_samples; ++i) {
                    add_samples(image, view.stored_from_rebinned, column + sample_offset(i, view.column_samples),
                                row_at(0) + sample_offset(j, view.row_samples), is_usable, parts);
                }
            }
            const std::ptrdiff_t place = std::ptrdiff_t{line} * rule.rows + first;
            Run<float> fading;
#pragma GCC unroll 1
            for (int k = 0; k < run; ++k) {
                const float mean = per_sample * (parts[k][0] + parts[k][1] + parts[k][2] + parts[k][3]);
                const auto pixel = rule.pixel(mean, RebinningRule::length_mm(view, column, row_at(k)), share);
                sums[place + k] = pixel.sum;
                weights[place + k] = pixel.weight * static_cast<float>(is_usable[k]);
                fading[k] = rule.fading * greater(mean, 0.0F);
            }
            if (rule.fading != 0) {
                to_transmission(target, fading);
                std::ranges::transform(fading, std::span(weights + place, run), weights + place, std::multiplies());
            }
        }
    }
}

}  // namespace
}  // namespace conetrack::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace conetrack {

void rebin_view(SimdTarget target, const RebinningRule& rule, const RebinnedView& view, const float* stored,
                float* sums, float* weights) {
    CONETRACK_FOR_TARGET(target, rebin)(target, rule, view, stored, sums, weights);
}

}  // namespace conetrack
#endif
