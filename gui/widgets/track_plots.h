#pragma once

#include <array>

#include "gui/models/track_document.h"
#include "gui/widgets/plot.h"

namespace conetrack {

/// The stretches of frames, first and last, in which the target is lost.
std::vector<std::pair<int, int>> lost_stretches(const TargetTrack& track);

/// The chosen target's position and confidence against time, with the playhead and the gating window.
class TrackPlots final : public QWidget {
public:
    explicit TrackPlots(TrackDocument& document);

private:
    void show_track();
    void show_playhead();
    void drag_gate(int axis, double low, double high, bool finished);
    [[nodiscard]] double time_of(int frame) const;
    [[nodiscard]] double units_a_pixel(int axis) const;

    TrackDocument* document_;
    std::array<Plot*, 3> plots_;  ///< x, y and confidence.
};

}  // namespace conetrack
