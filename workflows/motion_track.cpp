#include "workflows/motion_track.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "datasets/number_table.h"

namespace conetrack {

MotionTrack MotionTrack::read(const std::filesystem::path& file, int views) {
    const auto table = read_number_table(file);
    if (!table.contains("frame") || !table.contains("x_px") || !table.contains("y_px")) {
        throw FileError(file, "needs the columns frame, x_px and y_px, as `conetrack track` writes them");
    }
    if (table.contains("target") && std::ranges::count(table.at("target"), 0) != std::ssize(table.at("target"))) {
        throw FileError(file, "has several targets; track the one to freeze on its own");
    }
    const std::vector<double>& frames = table.at("frame");
    if (std::ssize(frames) != views) {
        throw FileError(file, fmt::format("has {} frames, but the scan has {} views", frames.size(), views));
    }
    MotionTrack track{.file = file, .seen_px = std::vector<std::optional<Vector2>>(views)};
    std::vector<double> times_s(views, NAN);
    std::vector<bool> is_listed(views);
    for (int row = 0; row < views; ++row) {
        const bool is_view = frames[row] >= 0 && frames[row] < views && frames[row] == std::floor(frames[row]);
        const int view = is_view ? static_cast<int>(frames[row]) : 0;
        if (!is_view || is_listed[view]) {
            throw FileError(file, fmt::format("must list the frames 0 to {} once each, but row {} has {}", views - 1,
                                              row + 1, frames[row]));
        }
        is_listed[view] = true;
        if (const Vector2 pixel(table.at("x_px")[row], table.at("y_px")[row]); pixel.allFinite()) {
            track.seen_px[view] = pixel;
        }
        times_s[view] = table.contains("time_s") ? table.at("time_s")[row] : NAN;
    }
    // A line follows a breath for about a quarter of its length. Without times, the scan is taken to last a minute.
    constexpr double longest_bridge_s = 1;
    const double scan_s = times_s.back() - times_s.front();
    track.longest_bridge = static_cast<int>(std::min(longest_bridge_s / (scan_s > 0 ? scan_s : 60), 1.0) * views);
    return track;
}

TargetMotion MotionTrack::motion(const ScanGeometry& geometry, const JobListener& listener) const {
    try {
        TargetMotion motion(geometry, seen_px, longest_bridge);
        const int showing = geometry.view_count() - motion.off_panel;
        if (2 * motion.unbridged > showing) {
            throw GeometryError(
                fmt::format("the target is lost for long stretches, in {} of {} views", motion.unbridged, showing));
        }
        listener.note(fmt::format("Froze the target: at {:.1f} mm in LPS, from which it moved by {:.1f} mm RMS",
                                  fmt::join(motion.rest_mm, ","), motion.rms_shift_mm()));
        if (motion.bridged > 0) {
            listener.note(fmt::format("Bridged short stretches without the target: {} views", motion.bridged));
        }
        if (motion.unbridged > 0) {
            listener.warning(
                fmt::format("{}: the target is lost for over a second at a time, so {} of {} views are not "
                            "compensated and leave some blur",
                            file.string(), motion.unbridged, showing));
        }
        return motion;
    } catch (const GeometryError& error) {
        throw FileError(file, error.what());
    }
}

}  // namespace conetrack
