// Two passes. The first averages each input line along z, with permutes whose indices serve all lines. The second adds
// those lines to the outputs that they overlap.
#include "kernels/sheets/sheets_simd.h"

#include <algorithm>
#include <cmath>
#include <cstdint>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/sheets/sheets_simd.cpp"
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

constexpr int max_taps = static_cast<int>(widest_box) + 1;
constexpr int max_input_lines = 56;

HWY_INLINE Floats all(float value) {
    return hn::Set(floats, value);
}

/// A vector of boxes, cut to the cells from `first` to `end`.
struct Boxes {
    Floats low;  ///< From the first cell that each meets.
    Floats high;
    Ints cell;

    HWY_INLINE Boxes(const BoxLattice& lattice, int first_box, int first, int end) {
        const auto edge = hn::MulAdd(hn::Iota(floats, first_box), all(lattice.step), all(lattice.start));
        const auto cut = [&](Floats value) HWY_ATTR {
            return hn::Min(hn::Max(value, all(static_cast<float>(first))), all(static_cast<float>(end)));
        };
        const auto whole = hn::Min(hn::Floor(cut(edge)), all(static_cast<float>(end - 1)));
        low = hn::Sub(cut(edge), whole);
        high = hn::Sub(cut(hn::Add(edge, all(lattice.step))), whole);
        cell = hn::ConvertTo(ints, whole);
    }

    [[nodiscard]] HWY_INLINE Floats overlap(int tap) const {
        const auto covered = hn::Min(hn::Max(hn::Sub(high, all(static_cast<float>(tap))), all(0)), all(1));
        return tap == 0 ? hn::Sub(covered, low) : covered;
    }
};

struct Lines {
    const float* first;
    std::ptrdiff_t stride;
    int count;
    std::ptrdiff_t ahead;
};

HWY_INLINE void average_along_z(const Lines& lines, const Boxes& boxes, float step, float gain, float* means,
                                std::ptrdiff_t means_stride) {
    const int base = hn::GetLane(boxes.cell);
    const auto offsets = hn::Sub(boxes.cell, hn::Set(ints, base));
    const auto for_each_line = [&](const auto& mean) HWY_ATTR {
        const float* cells = lines.first + base;
        for (int line = 0; line < lines.count; ++line, cells += lines.stride, means += means_stride) {
            __builtin_prefetch(cells + lines.ahead, 0, 2);
            hn::Store(mean(cells), floats, means);
        }
    };
    const auto first = hn::Mul(boxes.overlap(0), all(gain));
    const auto second = hn::Mul(boxes.overlap(1), all(gain));
    // The margins keep a rounded edge from taking a lane past its window.
    if (step < 0.999F) {
        const auto index = hn::IndicesFromVec(floats, offsets);
        for_each_line([&](const float* cells) HWY_ATTR {
            return hn::MulAdd(hn::TableLookupLanes(hn::LoadU(floats, cells), index), first,
                              hn::Mul(hn::TableLookupLanes(hn::LoadU(floats, cells + 1), index), second));
        });
    } else if (step * (lanes - 1) < 2 * lanes - 3.01F) {
        const auto third = hn::Mul(boxes.overlap(2), all(gain));
        const auto index = [&](int tap)
                               HWY_ATTR { return hn::IndicesFromVec(floats, hn::Add(offsets, hn::Set(ints, tap))); };
        const auto pick = [&](const float* cells, int tap) HWY_ATTR {
            return hn::TwoTablesLookupLanes(floats, hn::LoadU(floats, cells), hn::LoadU(floats, cells + lanes),
                                            index(tap));
        };
        for_each_line([&](const float* cells) HWY_ATTR {
            return hn::MulAdd(pick(cells, 0), first,
                              hn::MulAdd(pick(cells, 1), second, hn::Mul(pick(cells, 2), third)));
        });
    } else {
        const int taps = static_cast<int>(std::ceil(step)) + 1;
        for_each_line([&](const float* cells) HWY_ATTR {
            auto sum = hn::Zero(floats);
            for (int tap = 0; tap < taps; ++tap) {
                sum = hn::MulAdd(hn::GatherIndex(floats, cells + tap, offsets), boxes.overlap(tap), sum);
            }
            return hn::Mul(sum, all(gain));
        });
    }
}

/// Of a tile's lines across z.
struct Overlaps {
    int taps;
    alignas(64) std::array<std::int32_t, SheetTile::max_lines> first_input;
    alignas(64) std::array<std::array<float, SheetTile::max_lines>, max_taps> shares;
};

/// With `known_taps` 0, it takes their number from the overlaps.
template <int known_taps>
HWY_INLINE void add_across(const Overlaps& overlaps, int first, int end, const float* means, int last_input,
                           IndexSpan heights, SheetTile& tile) {
    const int taps = known_taps != 0 ? known_taps : overlaps.taps;
    const std::ptrdiff_t stride = tile.height;
    const int first_input = overlaps.first_input[first];
    std::array<const float*, max_taps> inputs;
    std::array<float, max_taps> shares;
    for (int line = first; line < end; ++line) {
        for (int tap = 0; tap < taps; ++tap) {
            inputs[tap] = means + (std::min(overlaps.first_input[line] + tap, last_input) - first_input) * stride;
            shares[tap] = overlaps.shares[tap][line];
        }
        float* const sums = tile.sums.data() + line * stride;
        for (int z = heights.first; z < heights.end; z += lanes) {
            auto sum = hn::Load(floats, sums + z);
            for (int tap = 0; tap < taps; ++tap) {
                sum = hn::MulAdd(hn::Load(floats, inputs[tap] + z), all(shares[tap]), sum);
            }
            hn::Store(sum, floats, sums + z);
        }
    }
}

/// Those of `count` boxes from `first_box` that meet the span of cells, counted from `first_box`.
HWY_INLINE IndexSpan boxes_meeting(const BoxLattice& lattice, int first_box, int count, IndexSpan cells) {
    const auto box_at = [&](int cell, float past) {
        const float box = (static_cast<float>(cell) - lattice.start) / lattice.step - static_cast<float>(first_box);
        return static_cast<int>(std::clamp(box + past, 0.0F, static_cast<float>(count)));
    };
    return {.first = box_at(cells.first, 0), .end = box_at(cells.end, 1)};
}

void add(const InputSheet& sheet, const SheetMap& map, SheetTile& tile) {
    const IndexSpan outputs = boxes_meeting(map.across, tile.first_line, tile.lines, sheet.span);
    IndexSpan heights = boxes_meeting(map.up, tile.first_height, tile.height, {.first = 0, .end = sheet.height});
    if (outputs.first >= outputs.end || heights.first >= heights.end) {
        return;
    }
    heights.first -= heights.first % lanes;
    Overlaps overlaps;
    overlaps.taps = static_cast<int>(std::ceil(map.across.step)) + 1;
    for (int line = 0; line < tile.lines; line += lanes) {
        const Boxes boxes(map.across, tile.first_line + line, sheet.span.first, sheet.span.end);
        hn::Store(boxes.cell, ints, &overlaps.first_input[line]);
        for (int tap = 0; tap < overlaps.taps; ++tap) {
            hn::Store(boxes.overlap(tap), floats, &overlaps.shares[tap][line]);
        }
    }
    alignas(64) std::array<float, std::size_t{max_input_lines} * SheetTile::max_height> means;
    const int at_once = 1 + static_cast<int>(static_cast<float>(max_input_lines - 1 - overlaps.taps) / map.across.step);
    for (int first = outputs.first; first < outputs.end; first += at_once) {
        const int end = std::min(first + at_once, outputs.end);
        const int first_input = overlaps.first_input[first];
        const int last_input = std::min(overlaps.first_input[end - 1] + overlaps.taps, sheet.span.end) - 1;
        const Lines lines{sheet.values + first_input * sheet.line_stride, sheet.line_stride,
                          last_input + 1 - first_input, sheet.ahead};
        for (int z = heights.first; z < heights.end; z += lanes) {
            average_along_z(lines, Boxes(map.up, tile.first_height + z, 0, sheet.height), map.up.step, map.gain,
                            &means[z], tile.height);
        }
        if (overlaps.taps == 2) {
            add_across<2>(overlaps, first, end, means.data(), last_input, heights, tile);
        } else if (overlaps.taps == 3) {
            add_across<3>(overlaps, first, end, means.data(), last_input, heights, tile);
        } else {
            add_across<0>(overlaps, first, end, means.data(), last_input, heights, tile);
        }
    }
}

}  // namespace
}  // namespace conetrack::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace conetrack {

void add_sheet(SimdTarget target, const InputSheet& sheet, const SheetMap& map, SheetTile& tile) {
    CONETRACK_FOR_TARGET(target, add)(sheet, map, tile);
}

}  // namespace conetrack
#endif
