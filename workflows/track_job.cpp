#include "workflows/track_job.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <list>
#include <numeric>
#include <utility>

#include "datasets/planning_files.h"
#include "datasets/sequence.h"
#include "tracking/fixed_detector.h"
#include "tracking/rotating_detector.h"
#include "tracking/statistics.h"
#include "workflows/scan.h"
#include "workflows/settings_file.h"
#include "workflows/track_report.h"

namespace conetrack {

namespace fs = std::filesystem;

namespace {

void check_choices(const TrackSettings& s) {
    const auto require = [](bool holds, const char* message) {
        if (!holds) {
            throw SettingError(message);
        }
    };
    const bool planned = !s.ct.empty() || !s.target.empty() || !s.geometry.empty() || !s.isocenter.empty() ||
                         !s.structure.empty() || s.search_mm;
    require(!s.sequence.empty(), "name the sequence to track");
    require(!s.output.empty(), "name the CSV file to write, with -o");
    require(planned == s.roi.empty(), "give either --roi X,Y,W,H, or --geometry, --ct and --target");
    require(!planned || (!s.ct.empty() && !s.target.empty() && !s.geometry.empty()),
            "tracking from a plan needs all of --geometry, --ct and --target");
    require(!planned || (!s.search && !s.magnification), "--search and --magnification are for --roi");
    require(s.roi.size() % 4 == 0, "--roi takes four numbers, as X,Y,W,H");
    require(s.pitch.size() <= 2, "--pitch takes one or two numbers");
    require(s.live || !s.latency, "--latency needs --live");
    require(s.truth.empty() || !s.report.empty(), "--truth needs --report");
    require(s.report.empty() || fs::weakly_canonical(s.report) != fs::weakly_canonical(s.output),
            "the report and the track need different names");
}

/// Starting a GPU takes longer than tracking a usual sequence on the CPU, so it is used only by name.
DeviceOptions options_for(const ComputeSettings& settings) {
    DeviceOptions options = device_options(settings);
    options.name = options.name == "auto" ? "cpu" : options.name;
    return options;
}

/// The sequence, with what the settings add to it.
Sequence load_sequence(const TrackSettings& settings, const JobListener& listener) {
    Sequence sequence = open_sequence(settings.sequence);
    if (const std::string& irregularity = sequence.stack.series.irregularity; !irregularity.empty()) {
        throw FileError(settings.sequence, irregularity + ", so the frames' times are not known");
    }
    if (settings.fps) {
        sequence.times_s.resize(sequence.stack.source->shape().views);
        for (std::size_t frame = 0; frame < sequence.times_s.size(); ++frame) {
            sequence.times_s[frame] = static_cast<double>(frame) / *settings.fps;
        }
    }
    if (!settings.pitch.empty()) {
        sequence.pitch_mm = Vector2(settings.pitch.front(), settings.pitch.back());
    }
    if (settings.magnification) {
        sequence.magnification = settings.magnification;
    }
    if (sequence.times_s.empty()) {
        if (settings.latency) {
            throw SettingError("--latency needs a frame rate, which the sequence does not give; add --fps");
        }
        listener.warning("the sequence gives no frame rate, so time_s is empty; add --fps");
    }
    return sequence;
}

/// Without times, motion is allowed for as at 10 frames a second. No result is given in those units.
double usual_step_s(const std::vector<double>& times_s) {
    std::vector<double> steps(times_s.size());
    std::adjacent_difference(times_s.begin(), times_s.end(), steps.begin());
    return steps.size() > 1 ? quantile({steps.begin() + 1, steps.end()}, 0.5) : 0.1;
}

/// Detectors for the targets, and a result that lacks only their points.
struct Setup {
    std::vector<std::unique_ptr<Detector>> detectors;
    TrackOptions options;
    TrackResult result;
};

void set_up_boxes(const TrackSettings& settings, const Sequence& sequence, bool intensities, Device& device,
                  Setup& setup) {
    const StackShape shape = sequence.stack.source->shape();
    for (std::size_t first = 0; first < settings.roi.size(); first += 4) {
        const Box box{.corner_px = Vector2(&settings.roi[first]), .size_px = Vector2(&settings.roi[first + 2])};
        const FixedOptions options{
            .box = box, .intensities = intensities, .step_s = setup.options.step_s, .search_px = settings.search};
        setup.detectors.push_back(std::make_unique<FixedDetector>(device, shape.panel, options));
        setup.result.targets.push_back({.points = {},
                                        .expected_px = std::vector(shape.views, box.centre_px()),
                                        .size_px = box.size_px,
                                        .beam_on = {}});
    }
    setup.result.origin_px.assign(shape.views, shape.panel.centre_px());
    if (sequence.pitch_mm) {
        setup.result.scale = {.mm_per_px = *sequence.pitch_mm / sequence.magnification.value_or(1),
                              .at_isocentre = sequence.magnification.has_value()};
    }
}

ScanGeometry load_geometry(const TrackSettings& settings, Sequence& sequence, const JobListener& listener) {
    if (!sequence.pitch_mm && !sequence.stack.grid) {
        throw SettingError(fmt::format("{}: the pixel size is not known; give --pitch", settings.sequence.string()));
    }
    if (const PanelSize panel = sequence.stack.source->shape().panel; sequence.is_picture && sequence.pitch_mm) {
        sequence.stack.grid =
            Grid::centred({panel.columns, panel.rows, 1}, {sequence.pitch_mm->x(), sequence.pitch_mm->y(), 1},
                          Vector3::Zero(), Vector3(1, -1, -1).asDiagonal());
    }
    ScanSettings scan;
    scan.scan = settings.sequence;
    scan.pitch = settings.pitch;
    return geometry_from_file(settings.geometry, scan, sequence.stack, listener);
}

PlanningLayers load_plan(const TrackSettings& settings, const RotatingOptions& options, const JobListener& listener) {
    const PlanningCt ct = read_planning_ct(settings.ct);
    if (!holds_hounsfield_units(ct.values)) {
        throw FileError(settings.ct, "has no values near -1000, so it is not a CT in Hounsfield units");
    }
    const Volume mask = read_target(settings.target, settings.structure, ct);
    const std::optional<Vector3> given = point_setting(settings.isocenter, "isocenter");
    try {
        const Vector3 isocentre = given ? *given : mask_centroid_mm(mask);
        if (!given) {
            listener.note(fmt::format("No --isocenter was given: taking the target's centroid, {:.1f}",
                                      fmt::join(isocentre, ",")));
        }
        return split_planning_ct(ct.values, mask, isocentre, PlannedViews::reach_mm(options.search_mm));
    } catch (const SettingError& error) {
        throw FileError(settings.target, error.what());
    }
}

void set_up_plan(const TrackSettings& settings, Sequence& sequence, bool intensities, Device& device,
                 const JobListener& listener, Setup& setup) {
    if (sequence.is_logarithmic && settings.values.empty()) {
        throw FileError(settings.sequence,
                        "has logarithmic pixels (Pixel Intensity Relationship LOG), and a plan needs linear ones");
    }
    const ScanGeometry geometry = load_geometry(settings, sequence, listener);
    const RotatingOptions options{.intensities = intensities,
                                  .search_mm = settings.search_mm.value_or(RotatingOptions().search_mm)};
    const PlanningLayers layers = load_plan(settings, options, listener);
    setup.detectors.push_back(std::make_unique<RotatingDetector>(device, layers, geometry, options, listener.progress));
    setup.options.views = geometry.views;

    // A ray through the isocentre meets the panel at this many times the isocentre's distance.
    const ViewGeometry& first = geometry.views.front();
    const double magnification =
        (first.pixel_mm(first.project(Vector3::Zero())) - first.source_mm).norm() / first.source_mm.norm();
    const Vector2 mm_per_px = Vector2(first.column_step_mm.norm(), first.row_step_mm.norm()) / magnification;
    setup.result.scale = {.mm_per_px = mm_per_px, .at_isocentre = true};
    setup.result.has_3d = true;
    TargetTrack& track = setup.result.targets.emplace_back();
    track.size_px = 2 * layers.half_extent_mm.maxCoeff() * mm_per_px.cwiseInverse();
    for (const ViewGeometry& view : geometry.views) {
        setup.result.origin_px.push_back(view.project(Vector3::Zero()));
        track.expected_px.push_back(view.project(layers.centroid_mm));
    }
}

void track_live(Setup& setup, const ProjectionSource& frames, const Progress& progress) {
    std::vector<LiveTracker> trackers;
    trackers.reserve(setup.detectors.size());
    for (auto& detector : setup.detectors) {
        trackers.emplace_back(std::move(detector), setup.options);
    }
    Image frame;
    for (int index = 0; index < frames.shape().views; ++index) {
        read_image(frames, index, frame);
        for (std::size_t target = 0; target < trackers.size(); ++target) {
            setup.result.targets[target].points.push_back(trackers[target].push(frame));
        }
        progress.report("Tracking", (index + 1.0) / frames.shape().views);
    }
}

void track(const TrackSettings& settings, const ProjectionSource& frames, const Progress& progress, Setup& setup) {
    if (settings.live) {
        track_live(setup, frames, progress);
    } else {
        auto tracks = track_sequence(setup.detectors, frames, setup.options, progress);
        for (std::size_t target = 0; target < tracks.size(); ++target) {
            setup.result.targets[target].points = std::move(tracks[target]);
        }
    }
    if (settings.gate && setup.result.scale) {
        for (TargetTrack& target : setup.result.targets) {
            for (std::size_t frame = 0; frame < target.points.size(); ++frame) {
                const Gate gate{.centre_px = target.expected_px[frame],
                                .mm_per_px = setup.result.scale->mm_per_px,
                                .radius_mm = *settings.gate};
                target.beam_on.push_back(gate.is_open(target.points[frame]));
            }
        }
    }
}

void tell_outcome(const TrackSettings& settings, const TrackResult& result, const JobListener& listener) {
    for (const TargetTrack& target : result.targets) {
        const auto tracked =
            std::ranges::count_if(target.points, [](const TrackPoint& point) { return point.px.has_value(); });
        const std::string count =
            fmt::format("the target was tracked in {} of {} frames", tracked, target.points.size());
        if (2 * tracked < std::ssize(target.points)) {
            listener.warning(count +
                             (result.has_3d ? "; check the isocentre, the geometry and --values" : "; check the box"));
        } else if (result.has_3d && std::ranges::none_of(target.points, [](const TrackPoint& point) {
                       return point.position.has_value();
                   })) {
            listener.warning("depth cannot be observed from so small an arc, so the 3D columns are empty");
        }
        listener.note(
            fmt::format("Wrote {}: {}{}", settings.output.string(), count,
                        result.scale ? fmt::format("; x_mm and y_mm are at the {}", result.scale->plane()) : ""));
    }
}

}  // namespace

void run_track(const TrackSettings& settings, const JobListener& listener) {
    check_settings(settings);
    check_choices(settings);
    const auto device = open_device(options_for(settings.compute)).device;
    Sequence sequence = load_sequence(settings, listener);
    const ProjectionSource& frames = *sequence.stack.source;
    const TrackTruth truth =
        settings.truth.empty() ? TrackTruth() : TrackTruth::read(settings.truth, frames.shape().views);
    const std::vector<fs::path> inputs =
        with_files_of(sequence.stack.series.files, {settings.geometry, settings.ct, settings.target, settings.truth});
    for (const fs::path& input : inputs) {
        check_not_input(settings.output, input);
        check_not_input(settings.report, input);
    }
    std::list<PendingFile> outputs;
    const PendingFile& table = outputs.emplace_back(settings.output);
    const PendingFile* report = settings.report.empty() ? nullptr : &outputs.emplace_back(settings.report);

    Setup setup;
    setup.options = {.step_s = usual_step_s(sequence.times_s),
                     .latency_s = settings.latency.value_or(0),
                     .views = {},
                     .times_s = sequence.times_s};
    setup.result.times_s = sequence.times_s;
    setup.result.has_prediction = settings.latency.has_value();
    const bool intensities = settings.values.empty() ? sequence.stack.has_integer_pixels && !sequence.is_logarithmic
                                                     : settings.values == "intensities";
    device->with_threads([&] {
        if (settings.roi.empty()) {
            set_up_plan(settings, sequence, intensities, *device, listener, setup);
        } else {
            set_up_boxes(settings, sequence, intensities, *device, setup);
        }
        if (!setup.result.scale) {
            if (settings.gate) {
                throw SettingError("--gate needs a pixel size, which the sequence does not give; add --pitch");
            }
            listener.warning("the sequence gives no pixel size, so x_mm and y_mm are empty; add --pitch");
        }
        track(settings, frames, listener.progress, setup);
    });

    table.write(track_csv(setup.result));
    outputs.emplace_back(record_file(settings.output)).write(settings_text(settings, common_record(*device, inputs)));
    if (report != nullptr) {
        // A folder's name is often the patient's, and a report is made to be passed on.
        const std::string shared_settings = settings_without_paths(settings);
        report->write(track_report("Tracking report", setup.result, frames, truth, shared_settings));
    }
    commit_all(outputs, listener.progress);
    tell_outcome(settings, setup.result, listener);
}

}  // namespace conetrack
