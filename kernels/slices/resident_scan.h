#pragma once

#include <array>
#include <string>

#include "core/progress.h"
#include "core/slices.h"
#include "kernels/fbp/fbp_plan.h"

namespace conetrack {

/// Line integrals that stay on a device, from which slices can be reconstructed again and again.
/// It uses the current oneTBB arena, and must not outlive its device.
class ResidentScan {
public:
    virtual ~ResidentScan() = default;

    /// Corrects and filters every view, and keeps the result beside the line integrals as they were.
    virtual void filter(const CorrectionPlan& correction, const RowFilterPlan& plan, const Progress& progress) = 0;

    /// From the last `filter`, which must have run to its end.
    virtual SliceImages backproject(const BackprojectionPlan& plan, const VoxelIndex& through,
                                    const Progress& progress) = 0;

    /// Of the last calls.
    [[nodiscard]] virtual FbpReport report() const = 0;
};

}  // namespace conetrack
