#pragma once

#include <vector>

#include "core/geometry.h"
#include "kernels/row_filter/row_filter_math.h"

namespace conetrack {

/// Takes line integrals on the real panel to weighted, ramp-filtered rows on an upright one.
struct RowFilterPlan {
    PanelSize panel;          ///< After orientation.
    Bands read;               ///< The rows of the real panel that an input image holds.
    Bands filtered;           ///< The rows of the upright panel that are made.
    bool transposed = false;  ///< The stored image's columns become rows,
    bool flipped = false;     ///< and then the rows are reversed.
    bool resample = false;    ///< The real panel is tilted in some view.
    bool extend = true;       ///< Rows are continued past the panel's edges.
    Redundancy redundancy{};
    std::vector<ViewWeights> views;

    std::vector<float> response;  ///< One gain for each FFT bin, divided by the FFT's length.
    int first_column = 0;         ///< The result may reach past the panel: this is 0 or less.
    int filtered_columns = 0;
    float gain = 0;  ///< No result exceeds this times the largest line integral.

    [[nodiscard]] int fft_length() const { return static_cast<int>(response.size()); }
    [[nodiscard]] std::size_t read_pixels() const { return static_cast<std::size_t>(panel.columns) * read.count; }
    [[nodiscard]] std::size_t upright_pixels() const {
        return static_cast<std::size_t>(panel.columns) * filtered.count;
    }
};

}  // namespace conetrack
