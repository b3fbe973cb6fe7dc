#include "workflows/track_job.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "core/stopwatch.h"
#include "workflows/box_marks.h"
#include "workflows/track_run.h"

namespace conetrack {

namespace fs = std::filesystem;

namespace {

void require(bool holds, const char* message) {
    if (!holds) {
        throw SettingError(message);
    }
}

void check_choices(const TrackSettings& s) {
    check_settings(s);
    const bool planned = !s.ct.empty() || !s.target.empty() || !s.geometry.empty() || !s.isocenter.empty() ||
                         !s.structure.empty() || s.search_mm;
    require(planned == box_marks(s).empty(), "give either --roi X,Y,W,H, or --geometry, --ct and --target");
    require(!planned || (!s.ct.empty() && !s.target.empty() && !s.geometry.empty()),
            "tracking from a plan needs all of --geometry, --ct and --target");
    require(!planned || (!s.search && !s.magnification), "--search and --magnification are for --roi");
    require(s.pitch.size() <= 2, "--pitch takes one or two numbers");
    require(s.live || !s.latency, "--latency needs --live");
    for (const std::vector<double>& window : {s.gate_x, s.gate_y}) {
        require(window.empty() || (window.size() == 2 && window[0] <= window[1]),
                "--gate-x and --gate-y each take two numbers, the lower first");
    }
}

void check_outputs(const TrackSettings& s) {
    require(!s.output.empty(), "name the CSV file to write, with -o");
    require(s.truth.empty() || !s.report.empty(), "--truth needs --report");
}

std::vector<fs::path> inputs_of(const TrackSettings& settings, const Sequence& sequence) {
    return with_files_of(sequence.stack.series.files,
                         {settings.geometry, settings.ct, settings.target, settings.truth});
}

void check_units(const TrackSettings& settings, const Sequence& sequence, const JobListener& listener) {
    if (sequence.times_s.empty()) {
        require(!settings.latency, "--latency needs a frame rate, which the sequence does not give; add --fps");
        listener.warning("the sequence gives no frame rate, so time_s is empty; add --fps");
    }
    if (!sequence.pitch_mm && settings.ct.empty()) {
        require(!settings.gate, "--gate needs a pixel size, which the sequence does not give; add --pitch");
        listener.warning("the sequence gives no pixel size, so x_mm and y_mm are empty; add --pitch");
    }
}

std::ptrdiff_t tracked_frames(const TargetTrack& target) {
    return std::ranges::count_if(target.points, [](const TrackPoint& point) { return point.px.has_value(); });
}

std::string tally(const TargetTrack& target) {
    return fmt::format("the target was tracked in {} of {} frames", tracked_frames(target), target.points.size());
}

void warn_of_gaps(const TrackResult& result, const JobListener& listener) {
    for (const TargetTrack& target : result.targets) {
        if (2 * tracked_frames(target) < std::ssize(target.points)) {
            listener.warning(tally(target) +
                             (result.has_3d ? "; check the isocentre, the geometry and --values" : "; check the box"));
        } else if (result.has_3d && std::ranges::none_of(target.points, [](const TrackPoint& point) {
                       return point.position.has_value();
                   })) {
            listener.warning("depth cannot be observed from so small an arc, so the 3D columns are empty");
        }
    }
}

}  // namespace

Sequence open_frames(const TrackSettings& settings) {
    require(!settings.sequence.empty(), "name the sequence to track");
    Sequence sequence = open_sequence(settings.sequence);
    check_frame_order(settings.sequence, sequence.stack);
    return sequence;
}

Sequence with_settings(Sequence sequence, const TrackSettings& settings) {
    if (settings.fps) {
        sequence.times_s = even_times_s(sequence.stack.source->shape().views, *settings.fps);
    }
    if (!settings.pitch.empty()) {
        sequence.pitch_mm = Vector2(settings.pitch.front(), settings.pitch.back());
    }
    if (settings.magnification) {
        sequence.magnification = settings.magnification;
    }
    return sequence;
}

void apply_gates(const TrackSettings& settings, TrackResult& result) {
    Gate gate;
    if (settings.gate && result.scale) {
        gate.mm_per_px = result.scale->mm_per_px;
        gate.radius_mm = *settings.gate;
    }
    for (const auto& [axis, window] : {std::pair(0, settings.gate_x), std::pair(1, settings.gate_y)}) {
        if (window.size() == 2) {
            gate.window_px.min()[axis] = window[0];
            gate.window_px.max()[axis] = window[1];
        }
    }
    const bool gated = settings.gate || !settings.gate_x.empty() || !settings.gate_y.empty();
    for (TargetTrack& target : result.targets) {
        target.beam_on.clear();
        for (std::size_t frame = 0; gated && frame < target.points.size(); ++frame) {
            gate.centre_px = target.expected_px[frame];
            target.beam_on.push_back(gate.is_open(target.points[frame]));
        }
    }
}

Tracking track(const TrackSettings& settings, const Sequence& sequence, const JobListener& listener) {
    const Stopwatch stopwatch;
    check_choices(settings);
    check_units(settings, sequence, listener);
    const auto device = open_device(device_options(settings.compute, false)).device;
    const TrackRun run{.settings = &settings, .sequence = &sequence, .device = device.get(), .listener = &listener};
    TrackResult result = device->with_threads([&] { return settings.ct.empty() ? track_boxes(run) : track_plan(run); });
    result.times_s = sequence.times_s;
    result.has_prediction = settings.latency.has_value();
    apply_gates(settings, result);
    warn_of_gaps(result, listener);
    Json record = common_record(*device, inputs_of(settings, sequence), {{"kernel", result.kernel.variant}});
    return {.result = std::move(result),
            .device = device->info(),
            .seconds = stopwatch.seconds(),
            .record = std::move(record)};
}

TrackOutputs::TrackOutputs(TrackSettings settings, const Sequence& sequence)
    : settings_(std::move(settings)), frames_(sequence.stack.source) {
    check_outputs(settings_);
    if (!settings_.truth.empty()) {
        truth_ = TrackTruth::read(settings_.truth, frames_->shape().views);
    }
    check_outputs_apart({settings_.output, settings_.report}, inputs_of(settings_, sequence));
    files_.emplace_back(settings_.output);
    if (!settings_.report.empty()) {
        files_.emplace_back(settings_.report);
    }
}

void TrackOutputs::write(const Tracking& tracking, const Progress& progress) {
    files_.front().write(track_csv(tracking.result));
    if (!settings_.report.empty()) {
        // A folder's name is often the patient's, and a report is made to be passed on.
        files_.back().write(
            track_report("Tracking report", tracking.result, *frames_, truth_, settings_without_paths(settings_)));
    }
    files_.emplace_back(record_file(settings_.output)).write(settings_text(settings_, tracking.record));
    commit_all(files_, progress);
}

void run_track(const TrackSettings& settings, const JobListener& listener) {
    check_outputs(settings);
    check_choices(settings);
    const Sequence sequence = with_settings(open_frames(settings), settings);
    TrackOutputs outputs(settings, sequence);
    const Tracking tracking = track(settings, sequence, listener);
    outputs.write(tracking, listener.progress);
    const auto& scale = tracking.result.scale;
    for (const TargetTrack& target : tracking.result.targets) {
        listener.note(fmt::format("Wrote {}: {}{}", settings.output.string(), tally(target),
                                  scale ? fmt::format("; x_mm and y_mm are at the {}", scale->plane()) : ""));
    }
}

}  // namespace conetrack
