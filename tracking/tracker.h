#pragma once

#include <Eigen/Geometry>
#include <cmath>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "tracking/depth_model.h"
#include "tracking/detector.h"
#include "tracking/predictor.h"
#include "tracking/track_filter.h"

namespace conetrack {

struct TrackPoint {
    std::optional<Vector2> px;  ///< None while the target is lost.
    double score = 0;
    double confidence = 0;
    std::optional<Position> position;     ///< Only with a geometry, and only where depth can be observed.
    std::optional<Vector2> predicted_px;  ///< Only from a LiveTracker.
};

/// The beam may be on while the target is seen and is, or is predicted to be, within both a circle and a window.
struct Gate {
    Vector2 centre_px = Vector2::Zero();
    Vector2 mm_per_px = Vector2::Ones();
    double radius_mm = HUGE_VAL;
    Eigen::AlignedBox2d window_px{Vector2::Constant(-HUGE_VAL), Vector2::Constant(HUGE_VAL)};  ///< From the centre.

    [[nodiscard]] bool is_open(const TrackPoint& point) const {
        if (!point.px) {
            return false;
        }
        const Vector2 offset_px = point.predicted_px.value_or(*point.px) - centre_px;
        return offset_px.cwiseProduct(mm_per_px).norm() <= radius_mm && window_px.contains(offset_px);
    }
};

struct TrackOptions {
    double step_s = 0.1;              ///< The usual time between frames.
    double latency_s = 0;             ///< How far ahead a LiveTracker predicts.
    std::vector<ViewGeometry> views;  ///< One for each frame, or none.
    std::vector<double> times_s{};    ///< The same. Without them, frames are `step_s` apart.

    [[nodiscard]] double step_before_s(int frame) const {
        return frame > 0 && frame < std::ssize(times_s) ? times_s[frame] - times_s[frame - 1] : step_s;
    }
};

/// Tracks each target through a whole sequence, using later frames as well as earlier ones. Reads the frames once.
std::vector<std::vector<TrackPoint>> track_sequence(std::span<const std::unique_ptr<Detector>> detectors,
                                                    const ProjectionSource& frames, const TrackOptions& options,
                                                    const Progress& progress = {});

/// Tracks one target frame by frame, from past frames only, in constant memory.
class LiveTracker {
public:
    LiveTracker(std::unique_ptr<Detector> detector, TrackOptions options);

    TrackPoint push(const Image& frame);

private:
    std::unique_ptr<Detector> detector_;
    TrackOptions options_;
    TrackFilter filter_{false};
    DepthModel depth_;
    Predictor predictor_;
    int frames_ = 0;
};

}  // namespace conetrack
