#pragma once

#include <vector>

#include "kernels/fbp/fbp_plan.h"

namespace conetrack {

/// Slices that are made in one pass over the views, and the rows which that takes, as in RowFilterPlan.
struct Slab {
    Bands slices;
    Bands read;
    Bands filtered;
    bool folded = false;  ///< All three are symmetric about their middles.
};

/// Finds the rows that slices need. The plan must outlive it.
class SlabRows {
public:
    /// With `reads_whole_views`, only the filter leaves rows out.
    SlabRows(const FbpPlan& plan, bool reads_whole_views);

    [[nodiscard]] Slab slab(Bands slices, bool folded) const;

private:
    struct DepthRange {
        float nearest;
        float farthest;
    };

    [[nodiscard]] Bands filtered_rows(Bands slices, bool folded) const;
    [[nodiscard]] Bands read_rows(Bands filtered, bool folded) const;

    const FbpPlan* plan_;
    bool reads_whole_views_;
    std::vector<DepthRange> depths_;  ///< Of the visible voxels, in each view.
};

RowFilterPlan filter_of(const FbpPlan& plan, const Slab& slab);
BackprojectionPlan backprojection_of(const FbpPlan& plan, const Slab& slab);

}  // namespace conetrack
