#include "kernels/row_filter/row_filter_simd.h"

#include <algorithm>
#include <array>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/row_filter/row_filter_simd.cpp"
#include <hwy/foreach_target.h>
// The header below is read once for each target.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace conetrack::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
constexpr hn::ScalableTag<float> floats;
constexpr int lanes = static_cast<int>(hn::MaxLanes(floats));
using Floats = hn::Vec<decltype(floats)>;

constexpr int window = 5;

struct Taps {
    Floats weight[window];  // NOLINT(*-avoid-c-arrays): std::array drops the vector's attributes.
};

/// Weights of the pixels at -1 to 3 for positions in [0, 2): the four of Catmull-Rom, moved up one lane by lane.
HWY_INLINE Taps taps_for(Floats position) {
    const auto one = hn::Set(floats, 1);
    const auto moved = hn::Ge(position, one);
    const auto t = hn::MaskedSubOr(position, moved, position, one);
    Taps taps{};
    auto previous = hn::Zero(floats);
    for (int tap = 0; tap < window - 1; ++tap) {
        const Cubic cubic = catmull_rom(tap - 1);
        auto weight = hn::MulAdd(hn::Set(floats, cubic.t3), t, hn::Set(floats, cubic.t2));
        weight = hn::MulAdd(hn::MulAdd(weight, t, hn::Set(floats, cubic.t1)), t, hn::Set(floats, cubic.t0));
        taps.weight[tap] = hn::IfThenElse(moved, previous, weight);
        previous = weight;
    }
    taps.weight[window - 1] = hn::IfThenElseZero(moved, previous);
    return taps;
}

HWY_INLINE Floats evaluate(const LinearForm& form, Floats columns, int row) {
    return hn::MulAdd(hn::Set(floats, form.a), columns, hn::Set(floats, form.at(0, static_cast<float>(row))));
}

/// Neighbours on the upright panel are nearly neighbours on the real one, so plain loads can replace gathers.
/// Returns false where they are not, and at the left and right edges.
HWY_INLINE bool resample_vector(const OrientedImage& image, const Homography& map, int column, int row, float* out) {
    const auto columns = hn::Iota(floats, column);
    const auto scale = hn::Div(hn::Set(floats, 1), evaluate(map.w, columns, row));
    const auto x = hn::MulSub(evaluate(map.x, columns, row), scale, hn::Iota(floats, 0));
    const auto y = hn::Clamp(hn::Mul(evaluate(map.y, columns, row), scale), hn::Zero(floats),
                             hn::Set(floats, static_cast<float>(image.rows - 1)));
    const auto left = hn::Floor(hn::MinOfLanes(floats, x));
    const auto top = hn::Floor(hn::MinOfLanes(floats, y));
    const bool inside = hn::GetLane(left) >= 1 && hn::GetLane(left) <= static_cast<float>(image.columns - lanes - 3);
    if (!inside || !hn::AllTrue(floats, hn::Lt(hn::Max(hn::Sub(x, left), hn::Sub(y, top)), hn::Set(floats, 2)))) {
        return false;
    }
    const Taps across = taps_for(hn::Sub(x, left));
    const Taps down = taps_for(hn::Sub(y, top));
    auto sum = hn::Zero(floats);
    for (int j = 0; j < window; ++j) {
        const int line_row = std::clamp(static_cast<int>(hn::GetLane(top)) + j - 1, 0, image.rows - 1);
        const float* pixels = image.address(static_cast<int>(hn::GetLane(left)) - 1, line_row);
        auto line = hn::Zero(floats);
        for (int i = 0; i < window; ++i) {
            line = hn::MulAdd(across.weight[i], hn::LoadU(floats, pixels + i), line);
        }
        sum = hn::MulAdd(down.weight[j], line, sum);
    }
    hn::StoreU(sum, floats, out);
    return true;
}

void resample_rows(const OrientedImage& image, const Homography& map, int rows, float* upright) {
    constexpr int singles = 4;
    for (int row = 0; row < rows; ++row, upright += image.columns) {
        for (int column = 0; column < image.columns;) {
            if (column + lanes <= image.columns && resample_vector(image, map, column, row, upright + column)) {
                column += lanes;
                continue;
            }
            for (const int end = std::min(column + singles, image.columns); column < end; ++column) {
                upright[column] = resampled(image, map, static_cast<float>(column), static_cast<float>(row));
            }
        }
    }
}

HWY_INLINE Floats weighted(const float* pixels, Floats numerator, Floats reach, float height_mm) {
    const auto length = hn::Sqrt(hn::Add(reach, hn::Set(floats, height_mm * height_mm)));
    return hn::Div(hn::Mul(hn::LoadU(floats, pixels), numerator), length);
}

void weigh_rows(const OrientedImage& image, const ViewWeights& view, int row, const float* numerators,
                const float* reaches, float* pair) {
    const int next_row = std::min(row + 1, image.rows - 1);
    const std::array rows{image.address(0, row), image.address(0, next_row)};
    const std::array heights_mm{view.height_mm(row), view.height_mm(next_row)};
    for (std::ptrdiff_t column = 0; column < image.columns; column += lanes) {
        const auto numerator = hn::LoadU(floats, numerators + column);
        const auto reach = hn::LoadU(floats, reaches + column);
        hn::StoreInterleaved2(weighted(rows[0] + column, numerator, reach, heights_mm[0]),
                              weighted(rows[1] + column, numerator, reach, heights_mm[1]), floats, pair + 2 * column);
    }
}

void multiply_values(std::span<const float> factors, float* HWY_RESTRICT values) {
    for (std::size_t index = 0; index < factors.size(); ++index) {
        values[index] *= factors[index];
    }
}

}  // namespace
}  // namespace conetrack::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace conetrack {

void resample_image(SimdTarget target, const OrientedImage& image, const Homography& map, int rows, float* upright) {
    CONETRACK_FOR_TARGET(target, resample_rows)(image, map, rows, upright);
}

void weigh_row_pair(SimdTarget target, const OrientedImage& image, const ViewWeights& view, int row,
                    const float* numerators, const float* reaches, float* pair) {
    CONETRACK_FOR_TARGET(target, weigh_rows)(image, view, row, numerators, reaches, pair);
}

void multiply(SimdTarget target, std::span<const float> factors, float* values) {
    CONETRACK_FOR_TARGET(target, multiply_values)(factors, values);
}

}  // namespace conetrack
#endif
