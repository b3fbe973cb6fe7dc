#pragma once

#include "datasets/sequence.h"
#include "tracking/rotating_detector.h"
#include "workflows/job.h"
#include "workflows/track_result.h"
#include "workflows/track_settings.h"

namespace conetrack {

/// What both ways of tracking are given. They use the current oneTBB arena.
struct TrackRun {
    const TrackSettings* settings;
    const Sequence* sequence;
    Device* device;
    const JobListener* listener;

    [[nodiscard]] bool has_intensities() const;
    [[nodiscard]] TrackOptions options() const;

    /// Live or not, as the settings say. Notes the kernel in `result`.
    std::vector<std::vector<TrackPoint>> follow(std::vector<std::unique_ptr<Detector>> detectors,
                                                const ProjectionSource& frames, const TrackOptions& options,
                                                TrackResult& result) const;
};

TrackResult track_boxes(const TrackRun& run);
TrackResult track_plan(const TrackRun& run);

/// From the settings' CT and target. Uses the current oneTBB arena.
PlanningLayers load_plan(const TrackSettings& settings, const JobListener& listener);

RotatingOptions rotating_options(const TrackSettings& settings, bool has_intensities);

}  // namespace conetrack
