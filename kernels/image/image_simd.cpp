#include "kernels/image/image_simd.h"

#include <algorithm>
#include <cstddef>
#include <vector>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/image/image_simd.cpp"
#include <hwy/foreach_target.h>
// The headers below are read once for each target.
#include <hwy/contrib/algo/transform-inl.h>
#include <hwy/contrib/math/math-inl.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace conetrack::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
constexpr hn::ScalableTag<float> floats;
constexpr std::ptrdiff_t lanes = hn::MaxLanes(floats);

template <class Load>
HWY_INLINE auto weighted_sum(std::span<const float> taps, const Load& load) {
    auto sum = hn::Mul(hn::Set(floats, taps[0]), load(0));
    for (std::ptrdiff_t k = 1; k < std::ssize(taps); ++k) {
        sum = hn::MulAdd(hn::Set(floats, taps[k]), hn::Add(load(-k), load(k)), sum);
    }
    return sum;
}

void convolve(const float* image, PanelSize size, std::span<const float> taps, float gain, float* sums) {
    const std::ptrdiff_t reach = std::ssize(taps) - 1;
    const std::ptrdiff_t columns = size.columns;
    std::vector<float> padded_line(columns + 2 * reach + lanes);
    float* const line = padded_line.data() + reach;
    for (std::ptrdiff_t row = 0; row < size.rows; ++row, sums += columns) {
        for (std::ptrdiff_t x = 0; x < columns; x += lanes) {
            const auto load = [&](std::ptrdiff_t k) HWY_ATTR {
                const std::ptrdiff_t from = std::clamp<std::ptrdiff_t>(row + k, 0, size.rows - 1);
                return hn::LoadN(floats, image + from * columns + x, columns - x);
            };
            hn::StoreU(weighted_sum(taps, load), floats, line + x);
        }
        std::fill_n(line - reach, reach, line[0]);
        std::fill_n(line + columns, reach, line[columns - 1]);
        for (std::ptrdiff_t x = 0; x < columns; x += lanes) {
            const auto sum =
                weighted_sum(taps, [&](std::ptrdiff_t k) HWY_ATTR { return hn::LoadU(floats, line + x + k); });
            hn::StoreN(hn::MulAdd(hn::Set(floats, gain), sum, hn::LoadN(floats, sums + x, columns - x)), floats,
                       sums + x, columns - x);
        }
    }
}

void add_within(const float* values, float bound, std::span<float> sums) {
    hn::Transform1(floats, sums.data(), sums.size(), values, [&](auto tag, auto sum, auto value) HWY_ATTR {
        return hn::Add(sum, hn::IfThenElseZero(hn::Lt(hn::Abs(value), hn::Set(tag, bound)), value));
    });
}

void exponentiate(std::span<float> values) {
    hn::Transform(floats, values.data(), values.size(), [](auto tag, auto value) HWY_ATTR {
        return hn::Exp(tag, hn::Min(hn::Neg(value), hn::Set(tag, 80)));
    });
}

void take_logarithm(float darkest, std::span<float> values) {
    hn::Transform(floats, values.data(), values.size(), [&](auto tag, auto value) HWY_ATTR {
        return hn::Neg(hn::Log(tag, hn::Max(value, hn::Set(tag, darkest))));
    });
}

}  // namespace
}  // namespace conetrack::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace conetrack {

void add_convolved(SimdTarget target, const float* image, PanelSize size, std::span<const float> taps, float gain,
                   float* sums) {
    CONETRACK_FOR_TARGET(target, convolve)(image, size, taps, gain, sums);
}

void add_bounded(SimdTarget target, const float* values, float bound, std::span<float> sums) {
    CONETRACK_FOR_TARGET(target, add_within)(values, bound, sums);
}

void to_transmission(SimdTarget target, std::span<float> values) {
    CONETRACK_FOR_TARGET(target, exponentiate)(values);
}

void to_attenuation(SimdTarget target, float darkest, std::span<float> values) {
    CONETRACK_FOR_TARGET(target, take_logarithm)(darkest, values);
}

}  // namespace conetrack
#endif
