#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "kernels/device.h"
#include "tracking/detector.h"
#include "tracking/image_ops.h"
#include "tracking/layers.h"

namespace conetrack {

struct Box {
    Vector2 corner_px;  ///< Its first pixel.
    Vector2 size_px;

    [[nodiscard]] Vector2 centre_px() const { return corner_px + (size_px - Vector2::Ones()) / 2; }
};

struct FixedOptions {
    Box box;                  ///< On frame 0.
    bool intensities = true;  ///< Else pixels are already additive in attenuation.
    double step_s = 0.1;      ///< Between frames. It only sets how much is learnt and how far a target may move.
    std::optional<double> search_px;  ///< How far from the box to look. By default, 1.25 times its longer side.
};

/// Follows a box through frames from one angle. After Cui et al. (2007): templates for each breathing phase, static
/// anatomy removed, and a vote among the near-best matches. The positions that their clinician marks are found here
/// by separating the first breaths into a still and a moving layer.
class FixedDetector final : public Detector {
public:
    /// Throws SettingError if the box is not within the frame. The device must outlive the detector.
    FixedDetector(const Device& device, PanelSize frame, const FixedOptions& options);

    void study(const ProjectionSource& frames, const Progress& progress) override;
    std::vector<Candidate> detect(int index, const Image& frame) override;

private:
    struct Model {
        Layers layers;
        std::unique_ptr<Correlator> correlator;
        double usual_score = 0;
    };

    [[nodiscard]] Image attenuation(const Image& frame) const;
    [[nodiscard]] Image prepared(const Image& frame) const;
    [[nodiscard]] Image box_of(const Image& image) const;
    void remember(const Image& frame);
    void use_templates(Model& model, const std::vector<Image>& layers) const;
    [[nodiscard]] std::vector<Candidate> candidates(const Model& model, const Image& image) const;
    [[nodiscard]] std::vector<ShiftedFrame> follow(Model& model) const;
    [[nodiscard]] Model learn_from(const Image& still, double& misfit) const;
    void learn();

    const Device* device_;
    PanelSize frame_;
    FixedOptions options_;
    PanelSize box_;
    int reach_ = 0;
    int stride_;
    Region region_;
    double fine_px_ = 1;
    std::vector<Image> training_;
    bool studied_ = false;
    Model model_;
};

}  // namespace conetrack
