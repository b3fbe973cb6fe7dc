#pragma once

#include <optional>
#include <vector>

#include "tracking/detector.h"

namespace conetrack {

struct Sighting {
    std::optional<Candidate> target;  ///< None while it is lost.
    double score = 0;                 ///< Of the likeliest candidate, believed or not.
    double confidence = 0;            ///< The probability that the target is within about 2 mm of it.
};

/// A hidden Markov model whose states in each frame are its candidates, and "not seen". It believes a path of fair
/// scores over one good score that breathing could not have reached.
class TrackFilter {
public:
    /// With `keep_history`, `smoothed` can be asked for at the end. Without it, memory stays flat.
    explicit TrackFilter(bool keep_history) : keep_history_(keep_history) {}

    /// The answer from this frame and earlier ones.
    Sighting push(std::vector<Candidate> candidates, double step_s);

    /// The answers from all frames.
    [[nodiscard]] std::vector<Sighting> smoothed() const;

private:
    struct Frame {
        std::vector<Candidate> candidates;
        double step_s;
        Eigen::VectorXd belief;  ///< The last entry is "not seen".
    };

    /// From each state of `before` (columns) to each of `after` (rows), times the latter's likelihood.
    static Eigen::MatrixXd transitions(const Frame& before, const Frame& after);

    bool keep_history_;
    std::vector<Frame> frames_;
};

}  // namespace conetrack
