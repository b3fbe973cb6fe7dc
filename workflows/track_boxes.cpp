#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "workflows/box_marks.h"
#include "workflows/track_run.h"

namespace conetrack {
namespace {

/// The frames from `first` to the last, and then back to frame 0. The way back reaches the frames before a box, and
/// gives a box near the end enough breaths to learn from.
class Tour final : public ProjectionSource {
public:
    Tour(const ProjectionSource& frames, int first, bool returns)
        : frames_(&frames), first_(first), last_(frames.shape().views - 1), returns_(returns) {}

    [[nodiscard]] StackShape shape() const override {
        StackShape shape = frames_->shape();
        shape.views = last_ - first_ + 1 + (returns_ ? last_ : 0);
        return shape;
    }
    void read_view(int step, std::span<std::byte> pixels) const override { frames_->read_view(frame_at(step), pixels); }

    [[nodiscard]] int step_to(int frame) const { return (frame < first_ ? 2 * last_ - frame : frame) - first_; }

    [[nodiscard]] std::vector<double> times_along(const std::vector<double>& times_s) const {
        std::vector<double> along(times_s.empty() ? 0 : shape().views);
        for (int step = 0; step < std::ssize(along); ++step) {
            const double time = times_s[frame_at(step)];
            along[step] = first_ + step <= last_ ? time : 2 * times_s.back() - time;
        }
        return along;
    }

private:
    [[nodiscard]] int frame_at(int step) const { return last_ - std::abs(last_ - first_ - step); }

    const ProjectionSource* frames_;
    int first_;
    int last_;
    bool returns_;
};

/// `marks` share a frame. Each replaces its target's track from there on.
void follow_marks(const TrackRun& run, std::span<const BoxMark> marks, TrackResult& result) {
    const ProjectionSource& frames = *run.sequence->stack.source;
    const auto [panel, count, pixel_type] = frames.shape();
    const int first = marks.front().frame;
    const bool returns = first > 0 && !run.settings->live;
    const Tour tour(frames, first, returns);
    TrackOptions options = run.options();
    options.times_s = tour.times_along(options.times_s);
    std::vector<std::unique_ptr<Detector>> detectors;
    for (const BoxMark& mark : marks) {
        detectors.push_back(std::make_unique<FixedDetector>(*run.device, panel,
                                                            FixedOptions{.box = mark.box,
                                                                         .intensities = run.has_intensities(),
                                                                         .step_s = options.step_s,
                                                                         .search_px = run.settings->search}));
    }
    const auto tracks = run.follow(std::move(detectors), tour, options, result);
    for (std::size_t index = 0; index < marks.size(); ++index) {
        TargetTrack& target = result.targets[marks[index].target];
        const bool is_new = target.points.empty();
        if (is_new) {
            target.points.resize(count);
            target.expected_px.assign(count, marks[index].box.centre_px());
            target.size_px = marks[index].box.size_px;
        }
        for (int frame = is_new && returns ? 0 : first; frame < count; ++frame) {
            target.points[frame] = tracks[index][tour.step_to(frame)];
        }
    }
}

}  // namespace

TrackResult track_boxes(const TrackRun& run) {
    const Sequence& sequence = *run.sequence;
    const StackShape shape = sequence.stack.source->shape();
    const std::vector<BoxMark> marks = box_marks(*run.settings);
    if (marks.back().frame >= shape.views) {
        throw SettingError(
            fmt::format("there is a box on frame {}, but the last frame is {}", marks.back().frame, shape.views - 1));
    }
    TrackResult result;
    result.targets.resize(target_count(marks));
    result.origin_px.assign(shape.views, shape.panel.centre_px());
    if (sequence.pitch_mm) {
        result.scale = {.mm_per_px = *sequence.pitch_mm / sequence.magnification.value_or(1),
                        .at_isocentre = sequence.magnification.has_value()};
    }
    for (auto first = marks.begin(); first != marks.end();) {
        const auto end = std::ranges::upper_bound(marks, first->frame, {}, &BoxMark::frame);
        follow_marks(run, {first, end}, result);
        first = end;
    }
    return result;
}

}  // namespace conetrack
