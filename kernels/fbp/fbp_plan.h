#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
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
    std::optional<Bands> slices{};  ///< Those to make, if not all.

    [[nodiscard]] Bands wanted_slices() const { return slices.value_or(Bands{.count = backprojection.size[2]}); }
};

/// One of several workers' even parts of a job.
struct Share {
    int index = 0;
    int count = 1;
};

/// Where the plan is mirror symmetric, so is each share. Some may be empty.
Bands share_of_slices(const FbpPlan& plan, Share share);

struct FbpReport {
    std::string variant;                ///< The backprojection kernel that ran.
    double compile_seconds = 0;         ///< Compiling kernels, or reading them from the cache.
    double backprojection_seconds = 0;  ///< In that kernel alone.
    std::size_t repaired_pixels = 0;
    int slabs = 0;
    double scans_read = 0;  ///< The pixels that were read, in units of the whole scan.

    /// Takes in another part of the same job.
    void add(const FbpReport& part);
};

}  // namespace conetrack
