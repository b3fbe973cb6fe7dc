#pragma once

#include "workflows/job.h"
#include "workflows/track_settings.h"

namespace conetrack {

/// Writes the track, beside it TRACK.json from which it can be made again, and the report if one is asked for.
void run_track(const TrackSettings& settings, const JobListener& listener);

}  // namespace conetrack
