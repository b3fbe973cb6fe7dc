#include "workflows/track_result.h"

#include <fmt/ranges.h>

namespace conetrack {
namespace {

template <class Vector>
std::string cells(const std::optional<Vector>& values) {
    return values ? fmt::format(",{:.3f}", fmt::join(*values, ",")) : std::string(Vector::SizeAtCompileTime, ',');
}

std::string row(const TrackResult& result, std::size_t target, std::size_t frame) {
    const TargetTrack& track = result.targets[target];
    const TrackPoint& point = track.points[frame];
    std::optional<Vector2> mm;
    if (point.px && result.scale) {
        mm = (*point.px - result.origin_px[frame]).cwiseProduct(result.scale->mm_per_px);
    }
    std::string line = fmt::format("{},{}{},{:.4f},{}{}", frame,
                                   result.times_s.empty() ? "" : fmt::format("{:.4f}", result.times_s[frame]),
                                   cells(point.px), point.score, point.px ? "tracked" : "lost", cells(mm));
    if (result.has_3d) {
        std::optional<Eigen::Vector4d> position;
        if (point.position) {
            position.emplace() << lr_si_ap(*point.position), point.position->depth_sd_mm;
        }
        line += cells(position);
    }
    line += fmt::format(",{:.4f},{}", point.confidence, result.scale ? result.scale->plane() : "");
    line += result.has_prediction ? cells(point.predicted_px) : "";
    line += track.beam_on.empty() ? "" : fmt::format(",{:d}", bool{track.beam_on[frame]});
    return line + (result.targets.size() > 1 ? fmt::format(",{}\n", target) : "\n");
}

}  // namespace

std::string track_csv(const TrackResult& result) {
    std::string text = "frame,time_s,x_px,y_px,score,status,x_mm,y_mm";
    text += result.has_3d ? ",lr_mm,si_mm,ap_mm,depth_sd_mm" : "";
    text += ",confidence,mm_at";
    text += result.has_prediction ? ",predicted_x_px,predicted_y_px" : "";
    text += result.targets.front().beam_on.empty() ? "" : ",beam_on";
    text += result.targets.size() > 1 ? ",target\n" : "\n";
    for (std::size_t frame = 0; frame < result.origin_px.size(); ++frame) {
        for (std::size_t target = 0; target < result.targets.size(); ++target) {
            text += row(result, target, frame);
        }
    }
    return text;
}

}  // namespace conetrack
