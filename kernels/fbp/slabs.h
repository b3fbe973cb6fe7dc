#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cstddef>
#include <string_view>

#include "core/error.h"
#include "core/numbers.h"
#include "core/progress.h"
#include "kernels/backprojection/backprojection_plan.h"

namespace conetrack {

/// Cuts a volume that does not fit in a device's memory into slabs along z. Each is a pass over the projections.
class Slabs {
public:
    Slabs(const BackprojectionPlan& plan, std::size_t budget_bytes, std::size_t other_bytes)
        : slices_(plan.size[2]), views_(plan.view_count()) {
        const std::size_t slice_bytes = plan.slice_voxels() * sizeof(float);
        if (other_bytes + slice_bytes > budget_bytes) {
            throw LimitError(
                fmt::format("this reconstruction needs at least {} MB on the device, which can spare {} MB",
                            (other_bytes + slice_bytes) / 1000000 + 1, budget_bytes / 1000000));
        }
        const auto fitting =
            static_cast<int>(std::min<std::size_t>((budget_bytes - other_bytes) / slice_bytes, slices_));
        depth_ = divide_up(slices_, divide_up(slices_, fitting));
    }

    [[nodiscard]] int count() const { return divide_up(slices_, depth_); }
    [[nodiscard]] int first_z(int slab) const { return slab * depth_; }
    [[nodiscard]] int depth(int slab) const { return std::min(depth_, slices_ - first_z(slab)); }

    void report(const Progress& progress, int slab, int views_done) const {
        progress.report("Reconstructing", (slab + static_cast<double>(views_done) / views_) / count());
    }

private:
    int slices_;
    int views_;
    int depth_ = 0;
};

}  // namespace conetrack
