#include "tracking/track_filter.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace conetrack {
namespace {

constexpr double usual_speed_mm_per_s = 18;
constexpr double jitter_mm = 0.7;
constexpr double change_of_sight = 0.01;
constexpr double sudden_jump = 1e-5;
constexpr double same_place_mm = 2;
constexpr double least_belief = 0.8;

/// The model takes frames as independent, and so is too sure. This logistic fit is described in docs/tracking.md.
double calibrated(double belief, double score) {
    const double bounded = std::clamp(belief, 1e-4, 1 - 1e-4);
    return std::min(belief, 1 / (1 + std::exp(3.04 - 0.30 * std::log(bounded / (1 - bounded)) - 6.99 * score)));
}

Sighting decide(const std::vector<Candidate>& candidates, const Eigen::VectorXd& belief) {
    if (candidates.empty()) {
        return {};
    }
    Eigen::Index best = 0;
    belief.head(std::ssize(candidates)).maxCoeff(&best);
    double believed = 0;
    for (Eigen::Index index = 0; index < std::ssize(candidates); ++index) {
        believed += (candidates[index].offset - candidates[best].offset).norm() <= same_place_mm ? belief[index] : 0;
    }
    return {.target = believed >= least_belief ? std::optional(candidates[best]) : std::nullopt,
            .score = candidates[best].score,
            .confidence = calibrated(believed, candidates[best].score)};
}

}  // namespace

Eigen::MatrixXd TrackFilter::transitions(const Frame& before, const Frame& after) {
    const Eigen::Index from = std::ssize(before.candidates);
    const Eigen::Index to = std::ssize(after.candidates);
    const double spread_mm = jitter_mm + usual_speed_mm_per_s * std::min(after.step_s, 0.5);
    Eigen::MatrixXd weights = Eigen::MatrixXd::Constant(to + 1, from + 1, change_of_sight);
    weights(to, from) = 1;
    for (Eigen::Index row = 0; row < to; ++row) {
        const Candidate& next = after.candidates[row];
        for (Eigen::Index column = 0; column < from; ++column) {
            const double moved = (next.offset - before.candidates[column].offset).norm() / spread_mm;
            weights(row, column) = std::exp(-moved * moved / 2) + sudden_jump;
        }
        weights.row(row) *= std::exp(next.evidence);
    }
    return weights;
}

Sighting TrackFilter::push(std::vector<Candidate> candidates, double step_s) {
    Frame frame{.candidates = std::move(candidates), .step_s = step_s, .belief = {}};
    const Frame unseen{.candidates = {}, .step_s = 0, .belief = Eigen::VectorXd::Ones(1)};
    const Frame& before = frames_.empty() ? unseen : frames_.back();
    frame.belief = transitions(before, frame) * before.belief;
    if (frames_.empty()) {  // At the start, being seen is no change.
        frame.belief.head(std::ssize(frame.candidates)) /= change_of_sight;
    }
    frame.belief /= frame.belief.sum();
    if (!keep_history_) {
        frames_.clear();
    }
    frames_.push_back(std::move(frame));
    return decide(frames_.back().candidates, frames_.back().belief);
}

std::vector<Sighting> TrackFilter::smoothed() const {
    std::vector<Sighting> sightings(frames_.size());
    Eigen::VectorXd future;
    for (std::size_t index = frames_.size(); index-- > 0;) {
        const Frame& frame = frames_[index];
        future = index + 1 == frames_.size() ? Eigen::VectorXd::Ones(frame.belief.size()).eval()
                                             : transitions(frame, frames_[index + 1]).transpose() * future;
        future /= future.sum();
        sightings[index] = decide(frame.candidates, frame.belief.cwiseProduct(future) / frame.belief.dot(future));
    }
    return sightings;
}

}  // namespace conetrack
