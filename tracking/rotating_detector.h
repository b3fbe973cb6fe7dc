#pragma once

#include <oneapi/tbb/task_group.h>

#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "tracking/detector.h"
#include "tracking/planned_views.h"

namespace conetrack {

struct RotatingOptions {
    bool intensities = true;  ///< Else pixels are line integrals.
    double search_mm = 22;    ///< How far from its planned place to look for the target.
};

/// Finds a planned target in frames from known angles. The CT's still layer is projected, registered to the frame and
/// subtracted; the projected moving layer is then matched in what is left.
class RotatingDetector final : public Detector {
public:
    /// Projects the layers for each view. The device must outlive the detector.
    RotatingDetector(Device& device, const PlanningLayers& layers, const ScanGeometry& geometry,
                     const RotatingOptions& options, const Progress& progress = {});
    ~RotatingDetector() noexcept override;

    void study(const ProjectionSource& frames, const Progress& progress) override;
    void start_live() override;
    Findings detect(int first_index, std::span<const Image> frames) override;
    [[nodiscard]] CorrelationReport report() const override { return lanes_.front().target->report(); }

private:
    /// The part of a view's region that lies within the frame.
    struct Seen {
        const PlannedView* view;
        Eigen::Vector2i corner;
        Image intensities;
        Image attenuation{};
        Image detail{};
    };

    /// Templates differ from frame to frame, so each thread has correlators of its own.
    struct Lane {
        std::unique_ptr<Correlator> setup;
        std::unique_ptr<Correlator> target;
    };

    /// How far the still anatomy lies from the plan, as far as frames have shown it.
    [[nodiscard]] Vector3 setup_error_mm() const;

    void open_lanes(int count);
    void spread(int count, const std::function<void(int, Lane&)>& work);
    [[nodiscard]] std::optional<Seen> cut(int index, const Image& frame) const;
    static std::optional<Peak> register_still(const Seen& seen, Correlator& correlator);
    void observe_setup(const PlannedView& view, const std::optional<Peak>& peak);
    [[nodiscard]] std::vector<Candidate> candidates(const Seen& seen, const Vector3& setup_mm,
                                                    Correlator& correlator) const;
    std::vector<Candidate> detect_live(int index, const Image& frame);

    Device* device_;
    PanelSize frame_;
    bool intensities_;
    PlannedViews views_;
    std::vector<Lane> lanes_;
    bool live_ = false;
    Matrix3 setup_information_ = 1e-3 * Matrix3::Identity();
    Vector3 setup_moment_ = Vector3::Zero();
    std::optional<Seen> registered_;
    tbb::task_group registering_;
};

}  // namespace conetrack
