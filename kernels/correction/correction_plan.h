#pragma once

#include <vector>

#include "core/geometry.h"
#include "kernels/correction/correction_math.h"

namespace conetrack {

struct ScatterPlan {
    int cell_px = 0;  ///< 0 for no correction.
    PanelSize cells;
    ScatterStrengths strengths{};
    std::vector<float> column_taps;  ///< By distance in cells.
    std::vector<float> row_taps;
    std::vector<float> emission;     ///< The air's intensity, times the share of the cell that is on the panel.
    std::vector<float> sensitivity;  ///< Takes what a cell receives to units of its own air.
};

/// Takes line integrals to better ones: rings are subtracted, then scatter, and then hardening is undone.
struct CorrectionPlan {
    PanelSize panel;
    std::vector<float> rings;  ///< One for each pixel, or none.
    ScatterPlan scatter;
    float hardening = 0;

    [[nodiscard]] bool is_empty() const { return rings.empty() && scatter.cell_px == 0 && hardening == 0; }
};

}  // namespace conetrack
