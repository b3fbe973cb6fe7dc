#pragma once

#include <functional>
#include <optional>
#include <span>

#include "kernels/device.h"
#include "tracking/motion_field.h"

namespace conetrack {

struct FlowOptions {
    int window = 32;
    int step = 16;
    int search = 13;                       ///< To either side, in the first pass.
    int passes = 3;                        ///< Each after the first deforms the second image by the field so far.
    std::optional<double> smoothing_px{};  ///< A Gaussian's deviation, against noise. By default it suits the texture.
    Image mask{};                          ///< Pixels where it is 0 are left out. It may be empty.
};

struct FramePair {
    int first;
    int second;
};

/// Takes the fields of consecutive pairs, in order. It may use the current oneTBB arena.
using FieldObserver = std::function<void(int first_pair, std::span<const MotionField> fields)>;

/// Particle image velocimetry with window deformation (Scarano 2002). Throws SettingError if the options do not suit
/// the frames. Returns the smoothing that it took.
double measure_flow(Device& device, const ProjectionSource& frames, std::span<const FramePair> pairs,
                    const FlowOptions& options, const FieldObserver& take, const Progress& progress = {});

}  // namespace conetrack
