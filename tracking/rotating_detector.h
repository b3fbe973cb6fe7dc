#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "kernels/device.h"
#include "tracking/detector.h"
#include "tracking/image_ops.h"
#include "tracking/planning_layers.h"

namespace conetrack {

struct RotatingOptions {
    bool intensities = true;  ///< Else pixels are line integrals.
    double search_mm = 22;    ///< How far from its planned place to look for the target.
};

/// Finds a planned target in frames from known angles. The CT's still layer is projected, registered to the frame and
/// subtracted; the projected moving layer is then matched in what is left.
class RotatingDetector final : public Detector {
public:
    /// How far from the target the planning layers must reach.
    static double reach_mm(const RotatingOptions& options);

    /// Projects the layers for each view. The device must outlive the detector.
    RotatingDetector(Device& device, const PlanningLayers& layers, ScanGeometry geometry,
                     const RotatingOptions& options, const Progress& progress = {});

    void study(const ProjectionSource& frames, const Progress& progress) override;
    std::vector<Candidate> detect(int index, const Image& frame) override;

    /// How far the still anatomy lies from the plan, as far as frames have shown it.
    [[nodiscard]] Vector3 setup_error_mm() const;

private:
    /// The layers in one view. The projections have a margin round the region, for the set-up error.
    struct Projection {
        Region region;
        Vector2 centroid_px;
        Eigen::Matrix<double, 2, 3> shift_from_mm;  ///< In working pixels.
        Image still;
        Image moving;
    };

    /// The part of a region that lies within the frame.
    struct Seen {
        Eigen::Vector2i corner;
        Image intensities;
    };

    [[nodiscard]] Projection project(const Projector& still, const Projector& moving, const ViewGeometry& view) const;
    [[nodiscard]] std::optional<Seen> cut(const Projection& projection, const Image& frame) const;
    void observe_setup(const Projection& projection, const Seen& seen);

    const Device* device_;
    ScanGeometry geometry_;
    RotatingOptions options_;
    Vector3 centroid_mm_;
    int bin_ = 1;
    int reach_ = 0;
    int margin_ = 0;
    PanelSize template_;
    std::vector<std::shared_ptr<const Projection>> projections_;
    bool studied_ = false;
    Matrix3 setup_information_ = 1e-3 * Matrix3::Identity();
    Vector3 setup_moment_ = Vector3::Zero();
};

}  // namespace conetrack
