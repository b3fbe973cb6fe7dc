#pragma once

#include <vector>

#include "core/image.h"
#include "core/progress.h"

namespace conetrack {

/// A place in one frame where the target may be.
struct Candidate {
    Vector2 px;
    Vector2 offset;  ///< From the target's expected place, in working pixels of about a millimetre.
    double score = 0;
    double evidence = 0;  ///< The log of how much likelier the score is for the target than for anything else.
};

/// Finds candidates for one target. Frames come in order, from 0.
class Detector {
public:
    virtual ~Detector() = default;

    /// Learns from a whole sequence before its first frame. Without this, the detector learns as frames come.
    virtual void study(const ProjectionSource& frames, const Progress& progress) = 0;

    virtual std::vector<Candidate> detect(int index, const Image& frame) = 0;
};

}  // namespace conetrack
