#include <fmt/ranges.h>

#include <utility>

#include "datasets/planning_files.h"
#include "workflows/scan_geometry.h"
#include "workflows/track_run.h"

namespace conetrack {
namespace {

ScanGeometry load_geometry(const TrackSettings& settings, Sequence sequence, const JobListener& listener) {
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
    scan.geometry = settings.geometry;
    return state_geometry(scan, sequence.stack, listener).stated.geometry;
}

}  // namespace

RotatingOptions rotating_options(const TrackSettings& settings, bool has_intensities) {
    return {.intensities = has_intensities, .search_mm = settings.search_mm.value_or(RotatingOptions().search_mm)};
}

PlanningLayers load_plan(const TrackSettings& settings, const JobListener& listener) {
    const PlanningCt ct = read_planning_ct(settings.ct);
    ct.check_supine(settings.ct);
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
        return split_planning_ct(ct.values, mask, isocentre,
                                 PlannedViews::reach_mm(rotating_options(settings, false).search_mm));
    } catch (const SettingError& error) {
        throw FileError(settings.target, error.what());
    }
}

TrackResult track_plan(const TrackRun& run) {
    const TrackSettings& settings = *run.settings;
    const Sequence& sequence = *run.sequence;
    const JobListener& listener = *run.listener;
    if (sequence.is_logarithmic && settings.values.empty()) {
        throw FileError(settings.sequence,
                        "has logarithmic pixels (Pixel Intensity Relationship LOG), and a plan needs linear ones");
    }
    const ScanGeometry geometry = load_geometry(settings, sequence, listener);
    const RotatingOptions options = rotating_options(settings, run.has_intensities());
    const PlanningLayers layers = load_plan(settings, listener);
    std::vector<std::unique_ptr<Detector>> detectors;
    detectors.push_back(std::make_unique<RotatingDetector>(*run.device, layers, geometry, options, listener.progress));
    TrackOptions timing = run.options();
    timing.views = geometry.views;
    TrackResult result;

    // A ray through the isocentre meets the panel at this many times the isocentre's distance.
    const ViewGeometry& first = geometry.views.front();
    const double magnification =
        (first.pixel_mm(first.project(Vector3::Zero())) - first.source_mm).norm() / first.source_mm.norm();
    const Vector2 mm_per_px = Vector2(first.column_step_mm.norm(), first.row_step_mm.norm()) / magnification;
    result.scale = {.mm_per_px = mm_per_px, .at_isocentre = true};
    result.has_3d = true;
    TargetTrack& track = result.targets.emplace_back();
    track.size_px = 2 * layers.half_extent_mm.maxCoeff() * mm_per_px.cwiseInverse();
    for (const ViewGeometry& view : geometry.views) {
        result.origin_px.push_back(view.project(Vector3::Zero()));
        track.expected_px.push_back(view.project(layers.centroid_mm));
    }
    track.points = run.follow(std::move(detectors), *sequence.stack.source, timing, result).front();
    return result;
}

}  // namespace conetrack
