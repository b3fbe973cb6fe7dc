#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#include "kernels/backprojection/backprojection_plan.h"
#include "kernels/correction/correction_plan.h"
#include "kernels/line_integrals/line_integrals.h"
#include "kernels/row_filter/row_filter_plan.h"

namespace conetrack {

/// How a GPU holds filtered projections. Sums, and everything on the CPU, are always float32.
enum class Precision : std::uint8_t { half, full };

/// A filtered backprojection as plain numbers, the same for every device.
struct FbpPlan {
    PixelCalibration calibration;
    CorrectionPlan correction{};
    RowFilterPlan filter;
    BackprojectionPlan backprojection;
    Precision precision = Precision::half;
};

struct FbpReport {
    std::string variant;                ///< The backprojection kernel that ran.
    double compile_seconds = 0;         ///< Compiling kernels, or reading them from the cache.
    double backprojection_seconds = 0;  ///< In that kernel alone.
    std::size_t repaired_pixels = 0;
    int slabs = 0;
};

}  // namespace conetrack
