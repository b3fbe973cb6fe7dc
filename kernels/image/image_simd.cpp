#include "kernels/image/image_simd.h"

#include <algorithm>
#include <cstddef>
#include <numeric>
#include <vector>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/image/image_simd.cpp"
#include <hwy/foreach_target.h>
// The headers below are read once for each target.
#include <hwy/contrib/algo/transform-inl.h>
#include <hwy/contrib/dot/dot-inl.h>
#include <hwy/contrib/math/math-inl.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace conetrack::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
constexpr hn::ScalableTag<float> floats;
constexpr std::ptrdiff_t lanes = hn::MaxLanes(floats);

/// Vectors that share each tap, and hide each other's latency.
constexpr std::ptrdiff_t group = 4;

/// `lines` points to the middle one of those that the taps weigh.
HWY_INLINE void sum_lines(std::span<const float> taps, const float* const* lines, std::ptrdiff_t count, float gain,
                          bool adds, float* out) {
    const auto sum_vectors = [&]<std::ptrdiff_t Vectors>(std::ptrdiff_t x, const auto& load,
                                                         const auto& store) HWY_ATTR {
        hn::Vec<decltype(floats)> sums[Vectors];  // NOLINT(*-avoid-c-arrays): std::array drops the vector's attributes.
        for (std::ptrdiff_t k = 0; k < Vectors; ++k) {
            sums[k] = hn::Mul(hn::Set(floats, taps[0]), load(lines[0] + x + k * lanes));
        }
        for (std::ptrdiff_t tap = 1; tap < std::ssize(taps); ++tap) {
            for (std::ptrdiff_t k = 0; k < Vectors; ++k) {
                sums[k] =
                    hn::MulAdd(hn::Set(floats, taps[tap]),
                               hn::Add(load(lines[-tap] + x + k * lanes), load(lines[tap] + x + k * lanes)), sums[k]);
            }
        }
        for (std::ptrdiff_t k = 0; k < Vectors; ++k) {
            float* const to = out + x + k * lanes;
            store(hn::MulAdd(hn::Set(floats, gain), sums[k], adds ? load(to) : hn::Zero(floats)), to);
        }
    };
    std::ptrdiff_t x = 0;
    for (; x + group * lanes <= count; x += group * lanes) {
        sum_vectors.template operator()<group>(
            x, [](const float* from) HWY_ATTR { return hn::LoadU(floats, from); },
            [](auto values, float* to) HWY_ATTR { hn::StoreU(values, floats, to); });
    }
    for (; x < count; x += lanes) {
        sum_vectors.template operator()<1>(
            x, [&](const float* from) HWY_ATTR { return hn::LoadN(floats, from, count - x); },
            [&](auto values, float* to) HWY_ATTR { hn::StoreN(values, floats, to, count - x); });
    }
}

class RowConvolver {
public:
    RowConvolver(const float* image, PanelSize size, std::span<const float> taps)
        : image_(image),
          size_(size),
          taps_(taps),
          reach_(std::ssize(taps) - 1),
          padded_line_(size.columns + 2 * reach_),
          rows_(2 * reach_ + 1),
          shifted_(rows_.size()) {
        std::iota(shifted_.begin(), shifted_.end(), padded_line_.data());
    }

    void run(std::ptrdiff_t row, float gain, bool adds, float* out) {
        const std::ptrdiff_t columns = size_.columns;
        float* const line = padded_line_.data() + reach_;
        for (std::ptrdiff_t k = -reach_; k <= reach_; ++k) {
            rows_[k + reach_] = image_ + std::clamp<std::ptrdiff_t>(row + k, 0, size_.rows - 1) * columns;
        }
        sum_lines(taps_, &rows_[reach_], columns, 1, false, line);
        std::fill_n(line - reach_, reach_, line[0]);
        std::fill_n(line + columns, reach_, line[columns - 1]);
        sum_lines(taps_, &shifted_[reach_], columns, gain, adds, out);
    }

private:
    const float* image_;
    PanelSize size_;
    std::span<const float> taps_;
    std::ptrdiff_t reach_;
    std::vector<float> padded_line_;
    std::vector<const float*> rows_;
    std::vector<const float*> shifted_;
};

double convolve(const float* image, PanelSize size, std::span<const float> taps, std::span<const float> less_taps,
                float* out) {
    RowConvolver added(image, size, taps);
    RowConvolver subtracted(image, size, less_taps.empty() ? taps : less_taps);
    double squares = 0;
    for (std::ptrdiff_t row = 0; row < size.rows; ++row, out += size.columns) {
        added.run(row, 1, false, out);
        if (!less_taps.empty()) {
            subtracted.run(row, -1, true, out);
        }
        squares += hn::Dot::Compute<0>(floats, out, out, size.columns);
    }
    return squares;
}

void divide_by_level(float variance, float brightest, std::span<float> values) {
    hn::Transform(floats, values.data(), values.size(), [&](auto tag, auto value) HWY_ATTR {
        const auto share = hn::Mul(value, hn::Set(tag, 1 / brightest));
        return hn::Div(value, hn::Sqrt(hn::MulAdd(share, share, hn::Set(tag, variance))));
    });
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

double convolve_image(SimdTarget target, const float* image, PanelSize size, std::span<const float> taps,
                      std::span<const float> less_taps, float* out) {
    return CONETRACK_FOR_TARGET(target, convolve)(image, size, taps, less_taps, out);
}

void to_unit_contrast(SimdTarget target, float variance, float brightest, std::span<float> values) {
    CONETRACK_FOR_TARGET(target, divide_by_level)(variance, brightest, values);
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
