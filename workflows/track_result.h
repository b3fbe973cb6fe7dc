#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tracking/tracker.h"

namespace conetrack {

/// From pixels to millimetres along the image's own axes.
struct ImageScale {
    Vector2 mm_per_px;
    bool at_isocentre = false;  ///< Else at the panel.

    [[nodiscard]] const char* plane() const { return at_isocentre ? "isocentre" : "panel"; }
};

struct TargetTrack {
    std::vector<TrackPoint> points;
    std::vector<Vector2> expected_px;  ///< For each frame: the box's centre, or the planned place.
    Vector2 size_px;
    std::vector<bool> beam_on;  ///< Empty without a gate.
};

struct TrackResult {
    std::vector<TargetTrack> targets;
    std::vector<double> times_s;  ///< Empty if not known.
    std::optional<ImageScale> scale;
    std::vector<Vector2> origin_px;  ///< For each frame, where x_mm and y_mm are 0.
    bool has_3d = false;
    bool has_prediction = false;
    CorrelationReport kernel;
};

/// Left, superior and anterior positive.
inline Vector3 lr_si_ap(const Position& position) {
    return lps_from_iec().transpose() * position.lps_mm;
}

/// The columns are in docs/tracking.md.
std::string track_csv(const TrackResult& result);

}  // namespace conetrack
