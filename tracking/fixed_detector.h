#pragma once

#include <future>
#include <memory>
#include <optional>
#include <vector>

#include "kernels/device.h"
#include "tracking/box_model.h"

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

/// Follows a box through frames from one angle, with a BoxModel learnt from the first breaths. Live, it learns anew
/// on another thread as they come.
class FixedDetector final : public Detector {
public:
    /// Throws SettingError if the box is not within the frame. The device must outlive the detector.
    FixedDetector(Device& device, PanelSize frame, const FixedOptions& options);

    void study(const ProjectionSource& frames, const Progress& progress) override;
    void start_live() override;
    Findings detect(int first_index, std::span<const Image> frames) override;
    [[nodiscard]] CorrelationReport report() const override { return correlator_->report(); }

private:
    using Training = std::vector<std::shared_ptr<const Image>>;

    [[nodiscard]] Image attenuation(const Image& frame) const;
    [[nodiscard]] Image prepared(const Image& frame) const;
    void inspect_first(const Image& frame);
    void adopt(BoxModel model);
    void learn_live(int index, const Image& image);

    Device* device_;
    FixedOptions options_;
    BoxSearch search_;
    int stride_;
    double fine_px_ = 1;
    std::unique_ptr<Correlator> correlator_;
    std::optional<BoxModel> model_;

    bool live_ = false;
    Training training_;
    int next_model_frame_ = 0;
    std::future<BoxModel> next_model_;  ///< Last, since its destructor waits for a thread that reads the others.
};

}  // namespace conetrack
