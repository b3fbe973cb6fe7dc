#pragma once

#include <vector>

#include "kernels/rebinning/rebinning_plan.h"
#include "recon/iterative/domain.h"

namespace conetrack {

/// Views in the order in which ordered subsets take them. A subset's views are spread evenly over the orbit, and each
/// subset is far from the last.
struct Subsets {
    std::vector<int> views;
    std::vector<int> starts;  ///< In `views`, of each subset and of the end.

    Subsets(const UprightScan& scan, int count);

    /// So many of each bin, with the bins taking turns. Views that are in none follow the last subset.
    Subsets(const UprightScan& scan, std::vector<std::vector<int>> bins, int count);

    [[nodiscard]] int count() const { return static_cast<int>(starts.size()) - 1; }
};

/// A scan's views, each moved onto a virtual panel that is parallel to planes of a domain's voxels.
class PlanePanels {
public:
    /// Pixels are as large as voxels, unless the real ones are larger or `binned` is false.
    PlanePanels(const ScanGeometry& real, const UprightScan& scan, const Coverage& coverage, const Domain& domain,
                const std::vector<int>& order, bool binned);

    [[nodiscard]] const SheetPlan& sheets() const { return sheets_; }

    /// The side of a pixel at the axis, in voxels: across z, and along it.
    [[nodiscard]] const Vector2& pitch() const { return pitch_; }

    /// From the real views. It has no calibration or correction.
    [[nodiscard]] RebinningPlan rebinning(const ScanGeometry& real, float fading) const;

    /// From the projections onto other panels for the same views in the same order.
    [[nodiscard]] RebinningPlan rebinning(const PlanePanels& other) const;

private:
    struct Panel {
        int view;
        Matrix3 ray_from_pixel;  ///< In mm, from one plane to the next.
        Vector3 central;
        SlopeRange slopes;
    };

    [[nodiscard]] RebinnedView rebinned(int slot, const Matrix3& stored_ray_from_pixel, PanelSize stored) const;
    [[nodiscard]] RebinningRule rule(PanelSize stored) const;

    SheetPlan sheets_;
    Vector2 pitch_;
    Vector3 axis_;
    double voxel_mm_;
    Redundancy redundancy_;
    std::vector<Panel> panels_;
};

}  // namespace conetrack
