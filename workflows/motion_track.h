#pragma once

#include <filesystem>

#include "recon/target_motion.h"
#include "workflows/job.h"

namespace conetrack {

/// What a track of a scan's own views holds.
struct MotionTrack {
    std::filesystem::path file;
    std::vector<std::optional<Vector2>> seen_px;
    int longest_bridge = 0;  ///< In views.

    /// From the CSV file of `conetrack track`. Throws FileError.
    static MotionTrack read(const std::filesystem::path& file, int views);

    /// Tells the listener where the target is, and of views without it. Throws FileError.
    [[nodiscard]] TargetMotion motion(const ScanGeometry& geometry, const JobListener& listener) const;
};

}  // namespace conetrack
