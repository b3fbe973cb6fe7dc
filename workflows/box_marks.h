#pragma once

#include <vector>

#include "tracking/fixed_detector.h"
#include "workflows/track_settings.h"

namespace conetrack {

/// Where a user says that a target is, in one frame.
struct BoxMark {
    int target = 0;
    int frame = 0;
    Box box;
};

/// From `roi` and `box`, by frame and then target. Throws SettingError if they are malformed.
std::vector<BoxMark> box_marks(const TrackSettings& settings);

/// Numbers the targets from 0, in their present order.
void set_box_marks(TrackSettings& settings, std::vector<BoxMark> marks);

int target_count(const std::vector<BoxMark>& marks);

}  // namespace conetrack
