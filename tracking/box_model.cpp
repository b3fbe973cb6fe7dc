#include "tracking/box_model.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "tracking/statistics.h"
#include "tracking/track_filter.h"

namespace conetrack {
namespace {

constexpr int opening_rounds = 4;
constexpr int polishing_rounds = 16;
constexpr double settled_px = 0.01;
constexpr int fitting_rounds = 4;
constexpr int restart_rounds = 12;

constexpr int most_candidates = 6;
constexpr double voting_share = 0.95;
constexpr double believable_share = 0.6;
constexpr double unlearnt_believable_share = 0.8;
constexpr double least_believable_score = 0.35;
constexpr double evidence_per_score = 20;
constexpr double least_scene_match = 0.3;
constexpr double least_box_match = 0.5;
constexpr double clear_score = 0.8;

/// The mean place of each template's own peak beside `peak`, over those that match nearly as well.
Vector2 voted_place(std::span<const Image> maps, const Peak& peak) {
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

/// A template that still holds ribs matches the next rib almost as well, so a match must also beat its rivals.
void weigh_against_rivals(std::vector<Candidate>& found) {
    constexpr double evidence_per_log_ratio = 6;
    constexpr double believable_ratio = 1.6;
    const auto misfit = [&](std::size_t index) { return std::max(1 - found[index].score, 1e-4); };
    for (std::size_t index = 0; found.size() > 1 && index < found.size(); ++index) {
        const double ratio = misfit(index == 0 ? 1 : 0) / misfit(index);
        found[index].evidence =
            std::min(found[index].evidence, evidence_per_log_ratio * std::log(ratio / believable_ratio));
    }
}

}  // namespace

CorrelationSizes BoxSearch::correlation(int batch) const {
    return {.window = region.size, .pattern = box, .templates = most_phases + 1, .batch = batch};
}

void BoxModel::load(Correlator& correlator) const {
    if (templates_) {
        correlator.set_templates(*templates_);
    }
}

void BoxModel::take_templates(const std::vector<Image>& moving_layers, Correlator& correlator) {
    std::vector<Image> boxes;
    for (const Image& layer : moving_layers) {
        if (Image box = search_.box_of(layer); TemplateSet::has_contrast(box)) {
            boxes.push_back(std::move(box));
        }
    }
    templates_ = boxes.empty() ? std::nullopt : std::optional(TemplateSet(boxes));
    load(correlator);
}

/// Taking the still layer from a frame that does not hold it leaves a pattern that can look like the target. A clear
/// match lets the box alone vouch for the frame, since a deep breath can bring the diaphragm into the region.
bool BoxModel::shows_scene(const Image& image, const Vector2& offset, double score) const {
    const Image expected = layers_.rendered(offset);
    const Eigen::Vector2i corner = (offset.array().round() + search_.reach).cast<int>();
    const auto box_in = [&](const Image& whole) { return extended_block(whole, corner.x(), corner.y(), search_.box); };
    return correlation(image, expected) >= least_scene_match ||
           (score >= clear_score && correlation(box_in(image), box_in(expected)) >= least_box_match);
}

std::vector<Candidate> BoxModel::candidates(const Image& image, std::span<const Image> maps) const {
    Image best = maps.front();
    for (const Image& map : maps.subspan(1)) {
        best = best.max(map);
    }
    const double believable = std::max(believable_share * usual_score_, least_believable_score);
    std::vector<Candidate> found;
    for (const Peak& peak : highest_peaks(best, most_candidates)) {
        const Vector2 offset = voted_place(maps, peak) - Vector2::Constant(search_.reach);
        if (found.empty() && !shows_scene(image, offset, peak.score)) {
            return {};
        }
        if (const Vector2 px = search_.centre_px + search_.region.bin * offset; contains(search_.frame, px)) {
            found.push_back({.px = px,
                             .offset = offset,
                             .score = peak.score,
                             .evidence = evidence_per_score * (peak.score - believable)});
        }
    }
    if (!separated_) {
        weigh_against_rivals(found);
    }
    return found;
}

Findings BoxModel::find(std::span<const Image> images, Correlator& correlator) const {
    Findings findings(images.size());
    if (templates_) {
        std::vector<Image> windows(images.size());
        std::ranges::transform(images, windows.begin(),
                               [&](const Image& image) -> Image { return image - layers_.still; });
        correlator.scores(windows, [&](int index, std::span<const Image> maps) {
            findings[index] = candidates(images[index], maps);
        });
    }
    return findings;
}

/// The training images in which the model finds the target, with shifts from the first. Updates the usual score.
std::vector<ShiftedFrame> BoxModel::follow(std::span<const Image> training, double step_s, Correlator& correlator) {
    Findings findings = find(training, correlator);
    // In the first image, the box says where the target is.
    std::erase_if(findings.front(), [](const Candidate& candidate) { return candidate.offset.norm() > 2; });
    TrackFilter filter(true);
    for (std::vector<Candidate>& found : findings) {
        filter.push(std::move(found), step_s);
    }
    const std::vector<Sighting> sightings = filter.smoothed();
    const Vector2 start = sightings.front().target.value_or(Candidate{.px = {}, .offset = Vector2::Zero()}).offset;
    std::vector<ShiftedFrame> frames{{.image = &training.front(), .shift = Vector2::Zero()}};
    std::vector<double> scores{sightings.front().score};
    for (std::size_t index = 1; index < training.size(); ++index) {
        if (const auto& target = sightings[index].target) {
            frames.push_back({.image = &training[index], .shift = target->offset - start});
            scores.push_back(target->score);
        }
    }
    usual_score_ = quantile(scores, 0.5);
    return frames;
}

/// Tracks the training images and fits the layers in turn, until the track settles.
BoxModel::Fit BoxModel::fit(std::span<const Image> training, double step_s, int rounds, Correlator& correlator) {
    std::vector<ShiftedFrame> frames;
    for (bool settled = false; rounds > 0 && !settled; --rounds) {
        take_templates({layers_.moving}, correlator);
        const std::vector<ShiftedFrame> before = std::exchange(frames, follow(training, step_s, correlator));
        settled = std::ranges::equal(before, frames, [](const ShiftedFrame& a, const ShiftedFrame& b) {
            return (a.shift - b.shift).norm() < settled_px;
        });
        layers_.fit(frames, fitting_rounds);
    }
    std::vector<Image> phases{layers_.moving};
    for (const auto& group : group_by_phase(frames)) {
        phases.push_back(layers_.moving_in(group));
    }
    take_templates(phases, correlator);

    double misfit = 0;
    auto followed = frames.begin();
    for (const Image& image : training) {
        const bool seen = followed != frames.end() && followed->image == &image;
        misfit += search_.box_of(seen ? Image(image - layers_.rendered((followed++)->shift)) : image).square().sum();
    }
    return {.frames = std::move(frames), .misfit = misfit};
}

BoxModel BoxModel::learnt(const BoxSearch& search, std::span<const Image> training, double step_s, bool polish,
                          Correlator& correlator) {
    const Image& first = training.front();
    BoxModel plain(search, {.still = Image::Zero(first.rows(), first.cols()), .moving = first});
    if (training.size() < least_training_images) {
        plain.separated_ = false;
        plain.take_templates({first}, correlator);
        // Ribs are still in this template and match elsewhere too, so only scores near the second frame's count.
        const auto next = plain.find(training.subspan(training.size() > 1 ? 1 : 0, 1), correlator).front();
        plain.usual_score_ = (next.empty() ? 1 : next.front().score) * unlearnt_believable_share / believable_share;
        return plain;
    }
    // Ribs that outshine the target hold the first guess still, and a target that hardly moves vanishes from the
    // second.
    Image mean = plain.layers_.still;
    for (const Image& image : training) {
        mean += image / static_cast<float>(training.size());
    }
    BoxModel from_mean(search, {.still = mean, .moving = first - mean});
    const Fit plain_fit = plain.fit(training, step_s, opening_rounds, correlator);
    const Fit mean_fit = from_mean.fit(training, step_s, opening_rounds, correlator);
    const bool mean_wins = mean_fit.misfit < 0.97 * plain_fit.misfit;
    const BoxModel& opening = mean_wins ? from_mean : plain;
    if (!polish) {
        return opening;
    }
    // A still edge that runs along the motion fits either layer, and in the moving one it would pin the target
    // sideways. Starting again from the mean leaves it in the still one.
    const Fit& opening_fit = mean_wins ? mean_fit : plain_fit;
    BoxModel polished = opening;
    polished.layers_.still = mean;
    polished.layers_.fit(opening_fit.frames, restart_rounds);
    return polished.fit(training, step_s, polishing_rounds, correlator).misfit < opening_fit.misfit ? polished
                                                                                                    : opening;
}

}  // namespace conetrack
