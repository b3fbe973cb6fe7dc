#pragma once

#include <vector>

#include "kernels/correction/correction_plan.h"
#include "kernels/line_integrals/line_integrals.h"
#include "kernels/rebinning/rebinning_math.h"

namespace conetrack {

/// Takes a scan to the data and the weights of a least-squares problem, on the panels of a SheetPlan.
struct RebinningPlan {
    PixelCalibration calibration{};
    CorrectionPlan correction{};
    RebinningRule rule{};
    std::vector<RebinnedView> views{};  ///< In the source's order.
};

}  // namespace conetrack
