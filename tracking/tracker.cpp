#include "tracking/tracker.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "kernels/cpu/parallel.h"

namespace conetrack {
namespace {

constexpr std::size_t most_rays = 2000;
constexpr std::size_t batch_bytes = 128U << 20U;

TrackPoint point_of(const Sighting& sighting) {
    return {.px = sighting.target ? std::optional(sighting.target->px) : std::nullopt,
            .score = sighting.score,
            .confidence = sighting.confidence,
            .position = {},
            .predicted_px = {}};
}

void add_depth(std::vector<TrackPoint>& track, const std::vector<ViewGeometry>& views) {
    DepthModel model(most_rays);
    const std::size_t stride = track.size() / most_rays + 1;
    for (std::size_t index = 0; index < track.size(); index += stride) {
        if (const auto& px = track[index].px) {
            model.add(Ray::through(views[index], *px));
        }
    }
    model.refine(300);
    for (std::size_t index = 0; index < track.size(); ++index) {
        if (const auto& px = track[index].px) {
            track[index].position = model.locate(Ray::through(views[index], *px));
        }
    }
}

}  // namespace

std::vector<std::vector<TrackPoint>> track_sequence(std::span<const std::unique_ptr<Detector>> detectors,
                                                    const ProjectionSource& frames, const TrackOptions& options,
                                                    const Progress& progress) {
    const int count = frames.shape().views;
    if (!options.views.empty() && std::ssize(options.views) != count) {
        throw GeometryError(
            fmt::format("there are {} frames, but the geometry has {} views", count, options.views.size()));
    }
    for (const auto& detector : detectors) {
        detector->study(frames, progress);
    }
    std::vector<TrackFilter> filters(detectors.size(), TrackFilter(true));
    const auto batch = static_cast<int>(
        std::clamp<std::size_t>(batch_bytes / sizeof(float) / frames.shape().panel.pixels(), 1, frames_at_once));
    std::vector<Image> images;
    for (int first = 0; first < count; first += batch) {
        images.resize(std::min(batch, count - first));
        for_each_index(static_cast<int>(images.size()), [&](int k) { read_image(frames, first + k, images[k]); });
        for (std::size_t target = 0; target < detectors.size(); ++target) {
            int index = first;
            for (std::vector<Candidate>& found : detectors[target]->detect(first, images)) {
                filters[target].push(std::move(found), options.step_before_s(index++));
            }
        }
        progress.report("Tracking", static_cast<double>(first + std::ssize(images)) / count);
    }
    std::vector<std::vector<TrackPoint>> tracks;
    for (const TrackFilter& filter : filters) {
        std::ranges::transform(filter.smoothed(), std::back_inserter(tracks.emplace_back()), point_of);
        if (!options.views.empty()) {
            add_depth(tracks.back(), options.views);
        }
    }
    return tracks;
}

LiveTracker::LiveTracker(std::unique_ptr<Detector> detector, TrackOptions options)
    : detector_(std::move(detector)),
      options_(std::move(options)),
      depth_(most_rays),
      predictor_(options_.latency_s, options_.step_s) {
    detector_->start_live();
}

TrackPoint LiveTracker::push(const Image& frame) {
    const int index = frames_++;
    TrackPoint point =
        point_of(filter_.push(std::move(detector_->detect(index, {&frame, 1}).front()), options_.step_before_s(index)));
    if (point.px && index < std::ssize(options_.views)) {
        const Ray ray = Ray::through(options_.views[index], *point.px);
        depth_.add(ray);
        // A fit to many rays hardly moves with one more, and its steps cost the most.
        depth_.refine(std::clamp(800 / frames_, 1, 4));
        point.position = depth_.locate(ray);
    }
    if (const auto ahead =
            predictor_.push(point.px ? std::optional(Vector3(point.px->x(), point.px->y(), 0)) : std::nullopt)) {
        point.predicted_px = ahead->head<2>();
    }
    return point;
}

}  // namespace conetrack
