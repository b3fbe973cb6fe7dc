#pragma once

#include <vector>

#include "kernels/specialiser/tuner.h"
#include "kernels/workspace/field.h"

namespace conetrack {

/// A linear map from a volume to views, and its adjoint. Both work on as many views as `views` has slices, from the
/// plan's `first_view`. They leave voxels and pixels outside the plan's spans as they are.
class ProjectorPair {
public:
    virtual ~ProjectorPair() = default;

    virtual void forward(const Field& volume, int first_view, const Field& views) = 0;
    virtual void adjoint(const Field& views, int first_view, const Field& volume) = 0;

    /// Finds and stores the fastest parameters of both directions.
    virtual std::vector<TuningResult> tune(const Progress& /*progress*/) { return {}; }
};

}  // namespace conetrack
