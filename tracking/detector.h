#pragma once

#include <span>
#include <vector>

#include "core/image.h"
#include "core/progress.h"
#include "kernels/correlation/correlator.h"

namespace conetrack {

/// A place in one frame where the target may be.
struct Candidate {
    Vector2 px;
    Vector2 offset;  ///< From the target's expected place, in working pixels of about a millimetre.
    double score = 0;
    double evidence = 0;  ///< The log of how much likelier the score is for the target than for anything else.
};

/// The candidates in each of some frames.
using Findings = std::vector<std::vector<Candidate>>;

/// The most frames that a detector gets in one call.
inline constexpr int frames_at_once = 64;

/// Finds candidates for one target, using the current oneTBB arena. Call `study` or `start_live` first.
class Detector {
public:
    virtual ~Detector() = default;

    /// Learns from a whole sequence before its first frame.
    virtual void study(const ProjectionSource& frames, const Progress& progress) = 0;

    /// Frames will come one at a time, and be learnt from as they come.
    virtual void start_live() = 0;

    /// Frames come in order, from 0.
    virtual Findings detect(int first_index, std::span<const Image> frames) = 0;

    /// Of the matching that finds the target.
    [[nodiscard]] virtual CorrelationReport report() const = 0;
};

}  // namespace conetrack
