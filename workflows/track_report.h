#pragma once

#include <filesystem>
#include <string>

#include "workflows/job.h"
#include "workflows/track_result.h"

namespace conetrack {

/// True positions, with a column for each frame. A matrix is empty where the file lacks its columns.
struct TrackTruth {
    Eigen::Matrix2Xd px;
    Eigen::Matrix3Xd lr_si_ap_mm;

    /// Throws FileError unless the file has x_px and y_px, or lr_mm, si_mm and ap_mm, for this many frames.
    static TrackTruth read(const std::filesystem::path& file, int frames);
};

/// The share tracked, amplitude, period, drift and duty cycle.
Facts track_summary(const TrackResult& result, const TargetTrack& track);

/// One HTML page with everything in it. The truth is for the first target.
std::string track_report(const std::string& title, const TrackResult& result, const ProjectionSource& frames,
                         const TrackTruth& truth, const std::string& settings);

}  // namespace conetrack
