#pragma once

#include <list>

#include "datasets/sequence.h"
#include "workflows/job.h"
#include "workflows/settings_file.h"
#include "workflows/track_report.h"
#include "workflows/track_settings.h"

namespace conetrack {

/// Writes the track, beside it TRACK.json from which it can be made again, and the report if one is asked for.
void run_track(const TrackSettings& settings, const JobListener& listener);

// Its steps, for a front end that shows the track before it is written.

/// Throws FileError if frames are missing or repeated.
Sequence open_frames(const TrackSettings& settings);

/// With the times and the scale that the settings give.
Sequence with_settings(Sequence sequence, const TrackSettings& settings);

struct Tracking {
    TrackResult result;
    DeviceInfo device;
    double seconds = 0;
    Json record;
};

Tracking track(const TrackSettings& settings, const Sequence& sequence, const JobListener& listener);

/// Works out the beam signal anew.
void apply_gates(const TrackSettings& settings, TrackResult& result);

class TrackOutputs {
public:
    /// Throws at once if an output cannot be written or would replace an input, or the truth cannot be read.
    TrackOutputs(TrackSettings settings, const Sequence& sequence);

    void write(const Tracking& tracking, const Progress& progress);

private:
    TrackSettings settings_;
    std::shared_ptr<const ProjectionSource> frames_;
    TrackTruth truth_;
    std::list<PendingFile> files_;  ///< The table, then any report.
};

}  // namespace conetrack
