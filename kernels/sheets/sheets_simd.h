#pragma once

#include <array>
#include <cstddef>

#include "kernels/cpu/simd_target.h"
#include "kernels/sheets/sheet_plan.h"

namespace conetrack {

/// `overread` floats past its last line must be readable and finite.
struct InputSheet {
    static constexpr int overread = 64;

    const float* values;
    std::ptrdiff_t line_stride;
    int height;
    IndexSpan span;
    std::ptrdiff_t ahead = 0;  ///< To a sheet that is soon needed.
};

/// Part of an output sheet, which stays in the cache while inputs are added.
struct SheetTile {
    static constexpr int max_lines = 32;
    static constexpr int max_height = 256;

    int first_line;
    int lines;
    int first_height;
    int height;                                                               ///< A multiple of `sheet_granule`.
    alignas(64) std::array<float, std::size_t{max_lines} * max_height> sums;  ///< Lines of `height` cells.
};

void add_sheet(SimdTarget target, const InputSheet& sheet, const SheetMap& map, SheetTile& tile);

}  // namespace conetrack
