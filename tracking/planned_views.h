#pragma once

#include <optional>
#include <vector>

#include "kernels/device.h"
#include "tracking/image_ops.h"
#include "tracking/planning_layers.h"

namespace conetrack {

/// The planning layers as one view sees them, in working pixels of about a millimetre.
struct PlannedView {
    Region region;
    Vector2 centroid_px;
    Eigen::Matrix<double, 2, 3> shift_from_mm;

    // These three have a margin round the region, for the set-up error.
    Image still{};
    Image still_detail{};
    Image moving{};

    std::optional<TemplateSet> target{};  ///< None if the moving layer is flat here.
};

/// The projections of a plan for each view of a scan. Views that are alike share one.
class PlannedViews {
public:
    /// How far from the target the planning layers must reach.
    static double reach_mm(double search_mm);

    /// The band in which frames and plan are compared.
    static Image detail_of(Image attenuation);

    PlannedViews(Device& device, const PlanningLayers& layers, const ScanGeometry& geometry, double search_mm,
                 const Progress& progress);

    [[nodiscard]] const PlannedView& at(int view) const { return distinct_[index_of_view_[view]]; }
    [[nodiscard]] int count() const { return static_cast<int>(index_of_view_.size()); }

    [[nodiscard]] int reach() const { return reach_; }
    [[nodiscard]] int margin() const { return margin_; }
    [[nodiscard]] PanelSize target_size() const { return target_size_; }
    [[nodiscard]] PanelSize region_size() const { return grown(reach_); }
    [[nodiscard]] PanelSize layer_size() const { return grown(reach_ + margin_); }

private:
    [[nodiscard]] PanelSize grown(int by) const {
        return {.columns = target_size_.columns + 2 * by, .rows = target_size_.rows + 2 * by};
    }

    int reach_ = 0;
    int margin_ = 0;
    PanelSize target_size_;
    std::vector<PlannedView> distinct_;
    std::vector<std::size_t> index_of_view_;
};

}  // namespace conetrack
