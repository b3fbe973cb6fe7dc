#include "kernels/correlation/correlation_simd.h"

#include <cstddef>

#include "core/numbers.h"
#include "kernels/correlation/correlation_math.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/correlation/correlation_simd.cpp"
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

constexpr std::ptrdiff_t group = DirectProducts::group;

/// As many sums as leave registers for the operands: AVX-512 has 32, and the others 16.
constexpr std::ptrdiff_t shifts_at_once = lanes >= 16 ? 4 : 2;

/// Vectors run along a template's rows, so any number of shifts wastes little.
HWY_INLINE void sum_block(const DirectProducts& job, const float* templates, const float* window, float* out,
                          std::ptrdiff_t map_floats) {
    Floats sums[group][shifts_at_once]{};  // NOLINT(*-avoid-c-arrays): std::array drops the vector's attributes.
    // Templates sum to 0, so any level may be taken off. A local one keeps the partial sums small.
    const auto level = hn::Set(floats, window[job.template_rows / 2 * job.window_pitch + job.template_columns / 2]);
    for (int row = 0; row < job.template_rows;
         ++row, templates += group * job.template_pitch, window += job.window_pitch) {
        for (int column = 0; column < job.template_columns; column += lanes) {
            HWY_UNROLL(4)
            for (std::ptrdiff_t shift = 0; shift < shifts_at_once; ++shift) {
                const auto pixels = hn::Sub(hn::LoadU(floats, window + column + shift), level);
                HWY_UNROLL(4)
                for (std::ptrdiff_t k = 0; k < group; ++k) {
                    sums[k][shift] = hn::MulAdd(hn::Load(floats, templates + k * job.template_pitch + column), pixels,
                                                sums[k][shift]);
                }
            }
        }
    }
    HWY_UNROLL(4)
    for (std::ptrdiff_t k = 0; k < group; ++k) {
        HWY_UNROLL(4)
        for (std::ptrdiff_t shift = 0; shift < shifts_at_once; ++shift) {
            out[k * map_floats + shift] = hn::ReduceSum(floats, sums[k][shift]);
        }
    }
}

void sum_all(const DirectProducts& job) {
    const std::ptrdiff_t map_pitch = round_up(job.shifts_x, DirectProducts::group);
    const std::ptrdiff_t map_floats = map_pitch * job.shifts_y;
    for (std::ptrdiff_t first = 0; first < job.template_groups * group; first += group) {
        const float* const templates = job.templates + first * job.template_rows * job.template_pitch;
        for (std::ptrdiff_t y = 0; y < job.shifts_y; ++y) {
            for (std::ptrdiff_t x = 0; x < job.shifts_x; x += shifts_at_once) {
                sum_block(job, templates, job.window + y * job.window_pitch + x,
                          job.sums + first * map_floats + y * map_pitch + x, map_floats);
            }
        }
    }
}

// The compiler vectorises these three for each target.

void multiply_all(const float* HWY_RESTRICT a, const float* HWY_RESTRICT b, float* HWY_RESTRICT products,
                  std::size_t count) {
    for (std::size_t k = 0; k < count; k += 2) {
        products[k] = a[k] * b[k] + a[k + 1] * b[k + 1];
        products[k + 1] = a[k] * b[k + 1] - a[k + 1] * b[k];
    }
}

void invert_all(const double* sums, double counted_pixels, std::span<float> inverse_norms) {
    for (std::size_t k = 0; k < inverse_norms.size(); ++k) {
        inverse_norms[k] = inverse_norm(sums[2 * k], sums[2 * k + 1], counted_pixels);
    }
}

template <std::ptrdiff_t Step>
void normalise_row(const float* HWY_RESTRICT products, const float* HWY_RESTRICT inverse_norms,
                   float* HWY_RESTRICT scores, int count) {
    for (int x = 0; x < count; ++x) {
        scores[x] = normalised(products[Step * x], inverse_norms[x]);
    }
}

void normalise_all(const ProductMap& map) {
    for (std::ptrdiff_t y = 0; y < map.rows; ++y) {
        (map.step == 1 ? normalise_row<1> : normalise_row<2>)(map.products + y * map.pitch,
                                                              map.inverse_norms + y * map.columns,
                                                              map.scores + y * map.columns, map.columns);
    }
}

}  // namespace
}  // namespace conetrack::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace conetrack {

void sum_products(SimdTarget target, const DirectProducts& job) {
    CONETRACK_FOR_TARGET(target, sum_all)(job);
}

void multiply_conjugate(SimdTarget target, const float* a, const float* b, std::span<float> products) {
    CONETRACK_FOR_TARGET(target, multiply_all)(a, b, products.data(), products.size());
}

void invert_norms(SimdTarget target, const double* sums, double counted_pixels, std::span<float> inverse_norms) {
    CONETRACK_FOR_TARGET(target, invert_all)(sums, counted_pixels, inverse_norms);
}

void normalise_products(SimdTarget target, const ProductMap& map) {
    CONETRACK_FOR_TARGET(target, normalise_all)(map);
}

}  // namespace conetrack
#endif
