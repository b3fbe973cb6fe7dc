#pragma once

#include <optional>
#include <span>
#include <vector>

#include "kernels/correlation/correlator.h"
#include "tracking/detector.h"
#include "tracking/image_ops.h"
#include "tracking/layers.h"

namespace conetrack {

/// Where a box is looked for.
struct BoxSearch {
    PanelSize frame;
    Vector2 centre_px;
    Region region;
    PanelSize box;  ///< In working pixels, like `reach`.
    int reach = 0;

    [[nodiscard]] Image box_of(const Image& image) const { return image.block(reach, reach, box.rows, box.columns); }

    /// For the correlator that a BoxModel needs.
    [[nodiscard]] CorrelationSizes correlation(int batch) const;
};

/// What the target in a box looks like. After Cui et al. (2007): templates for each breathing phase, static anatomy
/// removed, and a vote among the near-best matches. The positions that their clinician marks are found here by
/// separating the first breaths into a still and a moving layer. Images are band-passed regions.
class BoxModel {
public:
    /// With fewer images, the box in the first is the only template.
    static constexpr std::size_t least_training_images = 12;

    /// `polish` takes about three times as long.
    static BoxModel learnt(const BoxSearch& search, std::span<const Image> training, double step_s, bool polish,
                           Correlator& correlator);

    /// Gives the correlator this model's templates, which `find` needs.
    void load(Correlator& correlator) const;

    [[nodiscard]] Findings find(std::span<const Image> images, Correlator& correlator) const;

private:
    struct Fit {
        std::vector<ShiftedFrame> frames;
        double misfit;  ///< What the layers leave unexplained.
    };

    BoxModel(BoxSearch search, Layers layers) : search_(std::move(search)), layers_(std::move(layers)) {}

    void take_templates(const std::vector<Image>& moving_layers, Correlator& correlator);
    [[nodiscard]] bool shows_scene(const Image& image, const Vector2& offset, double score) const;
    [[nodiscard]] std::vector<Candidate> candidates(const Image& image, std::span<const Image> maps) const;
    std::vector<ShiftedFrame> follow(std::span<const Image> training, double step_s, Correlator& correlator);
    Fit fit(std::span<const Image> training, double step_s, int rounds, Correlator& correlator);

    BoxSearch search_;
    Layers layers_;
    std::optional<TemplateSet> templates_;
    double usual_score_ = 0;
    bool separated_ = true;  ///< Else the moving layer is the whole first image.
};

}  // namespace conetrack
