#include "tracking/fixed_detector.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

#include "core/numbers.h"
#include "tracking/statistics.h"
#include "tracking/track_filter.h"

namespace conetrack {
namespace {

/// Frames are binned so that the box has about this many pixels a side, whatever the detector.
constexpr double working_side = 26;
constexpr double band_width_px = 2.3;

constexpr double training_step_s = 0.09;
constexpr std::size_t training_frames = 128;
constexpr std::size_t least_training_frames = 12;
constexpr int learning_rounds = 5;
constexpr int fitting_rounds = 4;

constexpr int most_candidates = 6;
constexpr double voting_share = 0.95;
constexpr double believable_share = 0.6;
constexpr double unlearnt_believable_share = 0.8;
constexpr double least_believable_score = 0.35;
constexpr double evidence_per_score = 20;
constexpr double least_scene_match = 0.3;

/// The least smoothing under which noise is not most of the band-passed image.
double fine_scale_px(const Image& attenuation) {
    const Eigen::Index columns = attenuation.cols() - 2;
    const double noise =
        (attenuation.leftCols(columns) - 2 * attenuation.middleCols(1, columns) + attenuation.rightCols(columns))
            .square()
            .mean() /
        6;
    for (const double fine : {0.7, 1.1, 1.5}) {
        const double coarse = fine + band_width_px;
        const double passed =
            (1 / (fine * fine) + 1 / (coarse * coarse) - 4 / (fine * fine + coarse * coarse)) / (4 * pi);
        if (noise * passed < 0.4 * band_passed(attenuation, fine, coarse).square().mean()) {
            return fine;
        }
    }
    return 2;
}

/// The mean place of each template's own peak beside `peak`, over those that match nearly as well.
Vector2 voted_place(const std::vector<Image>& maps, const Peak& peak) {
    const Eigen::Vector2i near = peak.place.array().round().cast<int>().max(1) - 1;
    Vector3 votes = Vector3::Zero();
    for (const Image& map : maps) {
        int x = 0;
        int y = 0;
        const auto around = map.block(near.y(), near.x(), std::min<Eigen::Index>(3, map.rows() - near.y()),
                                      std::min<Eigen::Index>(3, map.cols() - near.x()));
        if (const double score = around.maxCoeff(&y, &x); score >= voting_share * peak.score) {
            const Vector2 place = refine_peak(map, near.x() + x, near.y() + y).place;
            votes += score * Vector3(place.x(), place.y(), 1);
        }
    }
    return votes.head<2>() / votes.z();
}

}  // namespace

FixedDetector::FixedDetector(const Device& device, PanelSize frame, const FixedOptions& options)
    : device_(&device),
      frame_(frame),
      options_(options),
      stride_(std::max(1, static_cast<int>(training_step_s / options.step_s + 0.01))) {
    const auto& [corner, size] = options.box;
    if (!(size.minCoeff() >= 5)) {
        throw SettingError("the box must be at least 5 pixels wide and high");
    }
    if (!contains(frame, corner) || !contains(frame, corner + size - Vector2::Ones())) {
        throw SettingError(fmt::format("the box {},{},{},{} is not inside the frames, which are {} x {} pixels",
                                       corner.x(), corner.y(), size.x(), size.y(), frame.columns, frame.rows));
    }
    const auto whole = [](double value, int least) { return std::max(least, static_cast<int>(std::lround(value))); };
    const int bin = whole(std::sqrt(size.prod()) / working_side, 1);
    box_ = {.columns = whole(size.x() / bin, 3), .rows = whole(size.y() / bin, 3)};
    const double search_px =
        std::min<double>(options.search_px.value_or(1.25 * size.maxCoeff()), std::max(frame.columns, frame.rows));
    reach_ = whole(search_px / bin, 1) + 1;
    region_ = Region::around(options.box.centre_px(), bin,
                             {.columns = box_.columns + 2 * reach_, .rows = box_.rows + 2 * reach_});
}

Image FixedDetector::attenuation(const Image& frame) const {
    const Image cut = region_.cut_from(frame);
    return options_.intensities ? attenuation_of(cut) : cut;
}

Image FixedDetector::prepared(const Image& frame) const {
    return band_passed(attenuation(frame), fine_px_, fine_px_ + band_width_px);
}

Image FixedDetector::box_of(const Image& image) const {
    return image.block(reach_, reach_, box_.rows, box_.columns);
}

void FixedDetector::use_templates(Model& model, const std::vector<Image>& layers) const {
    std::vector<Image> templates;
    for (const Image& layer : layers) {
        if (Image box = box_of(layer); TemplateSet::has_contrast(box)) {
            templates.push_back(std::move(box));
        }
    }
    model.correlator = templates.empty() ? nullptr : device_->correlator(TemplateSet(templates), region_.size);
}

std::vector<Candidate> FixedDetector::candidates(const Model& model, const Image& image) const {
    if (!model.correlator) {
        return {};
    }
    const std::vector<Image>& maps = model.correlator->scores(image - model.layers.still);
    Image best = maps.front();
    for (const Image& map : maps) {
        best = best.max(map);
    }
    const double believable = std::max(believable_share * model.usual_score, least_believable_score);
    std::vector<Candidate> found;
    for (const Peak& peak : highest_peaks(best, most_candidates)) {
        const Vector2 offset = voted_place(maps, peak) - Vector2::Constant(reach_);
        // Taking the still layer from a frame that does not hold it leaves a pattern that can look like the target.
        if (found.empty() && correlation(image, model.layers.rendered(offset)) < least_scene_match) {
            return {};
        }
        if (const Vector2 px = options_.box.centre_px() + region_.bin * offset; contains(frame_, px)) {
            found.push_back({.px = px,
                             .offset = offset,
                             .score = peak.score,
                             .evidence = evidence_per_score * (peak.score - believable)});
        }
    }
    return found;
}

/// The training frames in which the model finds the target, with shifts from the first. Updates the usual score.
std::vector<ShiftedFrame> FixedDetector::follow(Model& model) const {
    TrackFilter filter(true);
    for (const Image& image : training_) {
        std::vector<Candidate> found = candidates(model, image);
        if (&image == &training_.front()) {  // There the box says where the target is.
            std::erase_if(found, [](const Candidate& candidate) { return candidate.offset.norm() > 2; });
        }
        filter.push(std::move(found), stride_ * options_.step_s);
    }
    const std::vector<Sighting> sightings = filter.smoothed();
    const Vector2 start = sightings.front().target.value_or(Candidate{.px = {}, .offset = Vector2::Zero()}).offset;
    std::vector<ShiftedFrame> frames{{.image = &training_.front(), .shift = Vector2::Zero()}};
    std::vector<double> scores{sightings.front().score};
    for (std::size_t index = 1; index < training_.size(); ++index) {
        if (const auto& target = sightings[index].target) {
            frames.push_back({.image = &training_[index], .shift = target->offset - start});
            scores.push_back(target->score);
        }
    }
    model.usual_score = quantile(scores, 0.5);
    return frames;
}

/// Tracks the training frames and fits the layers in turn. `misfit` is what the layers then leave unexplained.
FixedDetector::Model FixedDetector::learn_from(const Image& still, double& misfit) const {
    Model model{.layers = {.still = still, .moving = training_.front() - still}, .correlator = {}, .usual_score = 0};
    std::vector<ShiftedFrame> frames;
    for (int round = 0; round < learning_rounds; ++round) {
        use_templates(model, {model.layers.moving});
        frames = follow(model);
        model.layers.fit(frames, fitting_rounds);
    }
    std::vector<Image> phases{model.layers.moving};
    for (const auto& group : group_by_phase(frames)) {
        phases.push_back(model.layers.moving_in(group));
    }
    use_templates(model, phases);

    misfit = 0;
    auto followed = frames.begin();
    for (const Image& image : training_) {
        const bool seen = followed != frames.end() && followed->image == &image;
        misfit += box_of(seen ? Image(image - model.layers.rendered((followed++)->shift)) : image).square().sum();
    }
    return model;
}

void FixedDetector::learn() {
    const Image nothing = Image::Zero(region_.size.rows, region_.size.columns);
    if (training_.size() < least_training_frames) {
        model_ = {.layers = {.still = nothing, .moving = training_.front()}, .correlator = {}, .usual_score = 0};
        use_templates(model_, {training_.front()});
        // Ribs are still in this template and match elsewhere too, so only scores near the second frame's count.
        const auto next = candidates(model_, training_[std::min<std::size_t>(1, training_.size() - 1)]);
        model_.usual_score = (next.empty() ? 1 : next.front().score) * unlearnt_believable_share / believable_share;
        return;
    }
    // Ribs that outshine the target hold the first guess still, and a target that hardly moves vanishes from the
    // second.
    Image mean = nothing;
    for (const Image& image : training_) {
        mean += image / static_cast<float>(training_.size());
    }
    double least_misfit = std::numeric_limits<double>::infinity();
    for (const Image& still : {nothing, mean}) {
        double misfit = 0;
        if (Model model = learn_from(still, misfit); misfit < 0.97 * least_misfit) {
            least_misfit = misfit;
            model_ = std::move(model);
        }
    }
}

void FixedDetector::remember(const Image& frame) {
    if (training_.empty()) {
        if (!TemplateSet::has_contrast(box_of(region_.cut_from(frame)))) {
            throw SettingError("the box is flat in the first frame, so there is nothing to follow");
        }
        fine_px_ = fine_scale_px(attenuation(frame));
    }
    training_.push_back(prepared(frame));
}

void FixedDetector::study(const ProjectionSource& frames, const Progress& progress) {
    for (int index = 0; index < frames.shape().views && training_.size() < training_frames; index += stride_) {
        progress.report("Learning", static_cast<double>(training_.size()) / training_frames);
        remember(read_image(frames, index));
    }
    learn();
    studied_ = true;
}

std::vector<Candidate> FixedDetector::detect(int index, const Image& frame) {
    if (!studied_ && training_.size() < training_frames && index % stride_ == 0) {
        remember(frame);
        if (std::has_single_bit(training_.size())) {
            learn();
        }
    }
    return candidates(model_, prepared(frame));
}

}  // namespace conetrack
