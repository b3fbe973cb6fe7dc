#include "workflows/motion_track.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "workflows/frame_table.h"

namespace conetrack {

MotionTrack MotionTrack::read(const std::filesystem::path& file, int views) {
    const auto table = read_frame_table(file);
    if (!table.contains("frame") || !table.contains("x_px") || !table.contains("y_px")) {
        throw FileError(file, "needs the columns frame, x_px and y_px, as `conetrack track` writes them");
    }
    check_frame_count(file, table.at("frame").size(), views);
    MotionTrack track{.file = file, .seen_px = std::vector<std::optional<Vector2>>(views)};
    for (int view = 0; view < views; ++view) {
        if (const Vector2 pixel(table.at("x_px")[view], table.at("y_px")[view]); pixel.allFinite()) {
            track.seen_px[view] = pixel;
        }
    }
    // A line follows a breath for about a quarter of its length. Without times, the scan is taken to last a minute.
    constexpr double longest_bridge_s = 1;
    const double scan_s = table.contains("time_s") ? table.at("time_s").back() - table.at("time_s").front() : 0;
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
