#include <cstdint>
#include <limits>

#include "kernels/line_integrals/line_integrals.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/line_integrals/line_integrals_simd.cpp"
#include <hwy/foreach_target.h>
// The headers below are read once for each target.
#include <hwy/contrib/math/math-inl.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace conetrack::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
constexpr hn::ScalableTag<float> floats;

HWY_INLINE auto load_pixels(const float* pixels) {
    return hn::LoadU(floats, pixels);
}

HWY_INLINE auto load_pixels(const std::uint16_t* pixels) {
    const hn::Rebind<std::uint16_t, decltype(floats)> counts;
    return hn::ConvertTo(floats, hn::PromoteTo(hn::RebindToSigned<decltype(floats)>(), hn::LoadU(counts, pixels)));
}

template <class Pixel>
std::size_t convert(const RawView<Pixel> view, float* out) {
    std::size_t repaired = 0;
    const auto convert_singly = [&](int first, int end) {
        for (int index = first; index < end; ++index) {
            const int column = index % view.columns;
            const int row = index / view.columns;
            out[index] = view.line_integral(column, row);
            if (!is_usable(out[index])) {
                out[index] = view.repaired(column, row);
                ++repaired;
            }
        }
    };
    const int lanes = static_cast<int>(hn::Lanes(floats));
    const int count = view.columns * view.rows;
    int index = 0;
    for (; index + lanes <= count; index += lanes) {
        auto value = load_pixels(view.pixels + index);
        if (view.dark != nullptr) {
            value = hn::Sub(value, hn::LoadU(floats, view.dark + index));
        }
        bool usable = true;
        if (view.take_log) {
            const auto positive = hn::Ge(value, hn::Set(floats, std::numeric_limits<float>::min()));
            usable = hn::AllTrue(floats, hn::And(positive, hn::IsFinite(value)));
            value = hn::Neg(hn::Log(floats, value));
        }
        if (view.offset != nullptr) {
            const auto first = hn::LoadU(floats, view.offsets(view.air.panel) + index);
            value = hn::Add(value, first);
            if (view.air.blend != 0) {
                const auto next = hn::LoadU(floats, view.offsets(view.air.next_panel) + index);
                value = hn::MulAdd(hn::Set(floats, view.air.blend), hn::Sub(next, first), value);
            }
        }
        value = hn::Add(value, hn::Set(floats, view.air.log_exposure));
        hn::StoreU(value, floats, out + index);
        if (!usable || !hn::AllTrue(floats, hn::Lt(hn::Abs(value), hn::Set(floats, largest_line_integral)))) {
            convert_singly(index, index + lanes);
        }
    }
    convert_singly(index, count);
    return repaired;
}

std::size_t convert_view(const PixelCalibration& calibration, const StackShape& shape, int view, const void* pixels,
                         float* out) {
    if (shape.pixel_type == PixelType::uint16) {
        return convert(calibration.applied_to(static_cast<const std::uint16_t*>(pixels), shape.panel, view), out);
    }
    return convert(calibration.applied_to(static_cast<const float*>(pixels), shape.panel, view), out);
}

}  // namespace
}  // namespace conetrack::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace conetrack {

std::size_t to_line_integrals(SimdTarget target, const PixelCalibration& calibration, const StackShape& shape, int view,
                              const void* pixels, std::span<float> line_integrals) {
    return CONETRACK_FOR_TARGET(target, convert_view)(calibration, shape, view, pixels, line_integrals.data());
}

}  // namespace conetrack
#endif
