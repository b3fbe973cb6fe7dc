#include "workflows/track_run.h"

#include <numeric>
#include <utility>

#include "tracking/statistics.h"

namespace conetrack {

bool TrackRun::has_intensities() const {
    return sequence->has_intensities(settings->values);
}

TrackOptions TrackRun::options() const {
    const std::vector<double>& times_s = sequence->times_s;
    std::vector<double> steps(times_s.size());
    std::adjacent_difference(times_s.begin(), times_s.end(), steps.begin());
    // Without times, motion is allowed for as at 10 frames a second. No result is given in those units.
    return {.step_s = steps.size() > 1 ? quantile({steps.begin() + 1, steps.end()}, 0.5) : 0.1,
            .latency_s = settings->latency.value_or(0),
            .views = {},
            .times_s = times_s};
}

std::vector<std::vector<TrackPoint>> TrackRun::follow(std::vector<std::unique_ptr<Detector>> detectors,
                                                      const ProjectionSource& frames, const TrackOptions& options,
                                                      TrackResult& result) const {
    const Detector& first = *detectors.front();
    if (!settings->live) {
        auto tracks = track_sequence(detectors, frames, options, listener->progress);
        result.kernel = first.report();
        return tracks;
    }
    std::vector<LiveTracker> trackers;
    trackers.reserve(detectors.size());
    for (auto& detector : detectors) {
        trackers.emplace_back(std::move(detector), options);
    }
    std::vector<std::vector<TrackPoint>> tracks(trackers.size());
    Image frame;
    for (int index = 0; index < frames.shape().views; ++index) {
        read_image(frames, index, frame);
        for (std::size_t target = 0; target < trackers.size(); ++target) {
            tracks[target].push_back(trackers[target].push(frame));
        }
        listener->progress.report("Tracking", (index + 1.0) / frames.shape().views);
    }
    result.kernel = first.report();
    return tracks;
}

}  // namespace conetrack
