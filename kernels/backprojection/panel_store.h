#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "core/geometry.h"
#include "core/numbers.h"
#include "kernels/backprojection/backprojection_math.h"

namespace conetrack {

/// How filtered panels lie in GPU memory: the contract between the row filter and the backprojector.
struct PanelStore {
    SampleLayout layout = SampleLayout::float32;
    int columns = 0;
    int rows = 0;
    float gain = 1;  ///< For `panel_scale`.

    static PanelStore of(PanelSize panel, SampleLayout layout, float gain) {
        // Mirrored panels need the lower half, and the row that interpolation reaches past the middle.
        const int rows = layout == SampleLayout::mirrored ? panel.rows / 2 + 3 : panel.rows + 1;
        return {.layout = layout, .columns = round_up(panel.columns, 32), .rows = rows, .gain = gain};
    }

    [[nodiscard]] std::size_t view_bytes() const { return sizeof(std::uint32_t) * columns * rows; }
};

}  // namespace conetrack
