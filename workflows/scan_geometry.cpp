#include "workflows/scan_geometry.h"

#include <fmt/format.h>

#include <cmath>

#include "core/image.h"
#include "core/numbers.h"
#include "datasets/file_names.h"
#include "datasets/geometry_rows.h"
#include "datasets/rtk_geometry.h"
#include "datasets/scanners/scanner_record.h"

namespace conetrack {

namespace fs = std::filesystem;

namespace {

bool describes_angles(const ScanSettings& s) {
    return s.arc || s.step || s.start_angle || !s.axis.empty() || s.mirror;
}

bool describes_orbit(const ScanSettings& s) {
    return s.sad || s.sdd || describes_angles(s);
}

bool uses_scanner(const ScanSettings& settings, const ImageStack& stack) {
    return stack.scanner && settings.geometry.empty() && !describes_angles(settings);
}

bool uses_file(const ScanSettings& settings, const ImageStack& stack) {
    return !settings.geometry.empty() || (!describes_orbit(settings) && !stack.geometry_files.empty());
}

Vector2 pitch_mm(const ScanSettings& settings, const ImageStack& stack) {
    if (settings.pitch.size() > 2) {
        throw SettingError("--pitch takes one or two numbers");
    }
    if (!settings.pitch.empty()) {
        return {settings.pitch.front(), settings.pitch.back()};
    }
    if (stack.scanner) {
        return stack.scanner->layout.steps_mm.colwise().norm();
    }
    if (!stack.grid) {
        throw SettingError(
            fmt::format("{}: these images carry no reliable pixel size; give --pitch", settings.scan.string()));
    }
    return stack.grid->spacing_mm.head<2>();
}

StatedGeometry from_poses(std::span<const GantryPose> poses, const PanelLayout& layout) {
    return {.geometry = make_geometry(poses, layout), .pivot_px = layout.origin_px()};
}

/// Images as seen from the source, turned so that the axis points up.
Matrix2 bare_directions(const std::string& axis) {
    if (axis == "down") {
        return Matrix2{{-1, 0}, {0, 1}};
    }
    if (axis == "right" || axis == "horizontal") {
        return Matrix2{{0, 1}, {1, 0}};
    }
    if (axis == "left") {
        return Matrix2{{0, -1}, {-1, 0}};
    }
    return Matrix2{{1, 0}, {0, -1}};
}

/// A repeat is far more like the first image than the neighbours of either are.
bool last_repeats_first(const ProjectionSource& source) {
    const int views = source.shape().views;
    if (views < 4) {
        return false;
    }
    const auto small = [&](int view) { return thumbnail(source, view, 48); };
    const Image first = small(0);
    const Image last = small(views - 1);
    const auto distance = [](const Image& a, const Image& b) { return (a - b).square().sum(); };
    return distance(first, last) < 0.3F * std::min(distance(first, small(1)), distance(last, small(views - 2)));
}

double step_deg(const ScanSettings& settings, const ImageStack& stack, const JobListener& listener) {
    if (settings.arc && settings.step) {
        throw SettingError("give --arc or --step, not both");
    }
    if (!stack.series.irregularity.empty()) {
        throw FileError(settings.scan, stack.series.irregularity + ", so the images' angles are not known");
    }
    if (settings.step) {
        return *settings.step;
    }
    if (!settings.arc) {
        listener.note("No --arc was given: taking the images to cover 360 degrees");
    }
    const double arc_deg = settings.arc.value_or(360);
    const bool repeats = std::abs(arc_deg) == 360 && last_repeats_first(*stack.source);
    if (repeats) {
        listener.note("The last image repeats the first: taking it to be at 360 degrees");
    }
    return arc_deg / (stack.source->shape().views - (repeats ? 1 : 0));
}

void check_distances(double source_to_axis_mm, double source_to_panel_mm) {
    if (source_to_panel_mm < source_to_axis_mm) {
        throw SettingError(
            "--sdd is less than --sad, which puts the detector before the axis; both are measured from the source");
    }
}

GeometrySource from_settings(const ScanSettings& settings, const ImageStack& stack, const JobListener& listener) {
    if (!settings.sad || !settings.sdd) {
        throw SettingError(fmt::format("{}: the geometry is not known; give --geometry FILE, or --sad, --sdd{}",
                                       settings.scan.string(), stack.grid ? " and --arc" : ", --pitch and --arc"));
    }
    check_distances(*settings.sad, *settings.sdd);
    const GantryPose first{.source_to_axis_mm = *settings.sad,
                           .source_to_panel_mm = *settings.sdd,
                           .gantry_deg = settings.start_angle.value_or(0)};
    PanelLayout layout = stored_layout(settings, stack);
    bool is_centred = true;
    if (!stack.grid || !settings.axis.empty()) {
        layout =
            PanelLayout::centred(layout.size, bare_directions(settings.axis) * pitch_mm(settings, stack).asDiagonal());
    } else if (layout.first_pixel_mm.isZero() || settings.axis_offset || settings.find_axis) {
        layout = PanelLayout::centred(layout.size, layout.steps_mm);
    } else {
        is_centred = false;
    }
    if (settings.mirror) {
        layout.steps_mm.row(0) *= -1;
        layout.first_pixel_mm.x() *= -1;
    }
    return {.stated = from_poses(
                circular_orbit(first, stack.source->shape().views, step_deg(settings, stack, listener)), layout),
            .axis_is_known = !is_centred};
}

GeometrySource from_scanner(const ScanSettings& settings, const ImageStack& stack) {
    const ScannerRecord& record = *stack.scanner;
    std::vector<GantryPose> poses = record.poses;
    for (GantryPose& pose : poses) {
        pose.source_to_axis_mm = std::copysign(settings.sad.value_or(pose.source_to_axis_mm), pose.source_to_axis_mm);
        pose.source_to_panel_mm =
            std::copysign(settings.sdd.value_or(pose.source_to_panel_mm), pose.source_to_panel_mm);
        if (settings.sad || settings.sdd) {
            check_distances(std::abs(pose.source_to_axis_mm), std::abs(pose.source_to_panel_mm));
        }
    }
    const Matrix2 steps_mm = record.layout.steps_mm.colwise().normalized() * pitch_mm(settings, stack).asDiagonal();
    return {.stated = from_poses(poses, PanelLayout::centred(record.layout.size, steps_mm)),
            .file = record.descriptions.empty() ? fs::path() : record.descriptions.front(),
            .form = record.format,
            .axis_is_known = record.axis_is_known,
            .follows_patient = record.follows_patient};
}

GeometrySource from_file(const ScanSettings& settings, const ImageStack& stack, const JobListener& listener) {
    if (describes_orbit(settings)) {
        throw SettingError(
            "--geometry gives the whole orbit; leave out --sad, --sdd, --arc, --step, --start-angle, --axis and "
            "--mirror");
    }
    const auto& beside = stack.geometry_files;
    if (settings.geometry.empty() && beside.size() > 1) {
        throw SettingError(fmt::format("{}: both {} and {} hold a geometry; choose one with --geometry",
                                       settings.scan.string(), beside[0].filename().string(),
                                       beside[1].filename().string()));
    }
    const fs::path& file = settings.geometry.empty() ? beside.front() : settings.geometry;
    const StackShape shape = stack.source->shape();
    const auto check_count = [&](std::ptrdiff_t views) {
        if (const std::string& hint = stack.series.irregularity; views != shape.views) {
            throw FileError(settings.scan, fmt::format("has {} images, but {} has {} views{}{}", shape.views,
                                                       file.string(), views, hint.empty() ? "" : "; ", hint));
        }
        if (!stack.series.irregularity.empty()) {
            listener.warning(fmt::format("{}, yet {} has as many views as there are images; they are paired in order",
                                         stack.series.irregularity, file.filename().string()));
        }
    };
    if (!has_ending(file, {".xml"}) && !is_rtk_geometry(file)) {
        const GeometryRows rows(file);
        check_count(rows.views());
        const bool is_scaled = has_pitch(settings, stack);
        const PanelLayout layout = is_scaled ? stored_layout(settings, stack) : PanelLayout::centred(shape.panel, 1);
        return {.stated = {.geometry = rows.geometry(layout, is_scaled), .pivot_px = shape.panel.centre_px()},
                .file = file,
                .form = rows.are_vectors() ? "cone_vec rows" : "3 x 4 matrices"};
    }
    const std::vector<GantryPose> poses = read_rtk_geometry(file);
    check_count(std::ssize(poses));
    const PanelLayout layout = stored_layout(settings, stack);
    if (layout.first_pixel_mm.isZero()) {
        listener.warning(fmt::format(
            "{} has its origin at 0, so the geometry's offsets count from the panel's corner, not its centre",
            settings.scan.string()));
    }
    return {.stated = from_poses(poses, layout), .file = file, .form = "RTK XML"};
}

}  // namespace

bool gives_own_geometry(const ScanSettings& settings) {
    return !settings.geometry.empty() || (settings.sad && settings.sdd && !settings.pitch.empty()) ||
           describes_angles(settings);
}

bool has_geometry(const ScanSettings& settings, const ImageStack& stack) {
    return stack.scanner || describes_orbit(settings) || uses_file(settings, stack);
}

bool has_pitch(const ScanSettings& settings, const ImageStack& stack) {
    return stack.scanner || stack.grid || !settings.pitch.empty();
}

std::vector<std::string_view> missing_geometry(const ScanSettings& settings, const ImageStack& stack) {
    std::vector<std::string_view> missing;
    if (uses_scanner(settings, stack)) {
        return missing;
    }
    const bool from_file = uses_file(settings, stack);
    for (const auto& [name, given] : {std::pair("sad", settings.sad), std::pair("sdd", settings.sdd)}) {
        if (!from_file && !given) {
            missing.emplace_back(name);
        }
    }
    if (!has_pitch(settings, stack) &&
        (!from_file ||
         has_ending(settings.geometry.empty() ? stack.geometry_files.front() : settings.geometry, {".xml"}))) {
        missing.emplace_back("pitch");
    }
    return missing;
}

PanelLayout stored_layout(const ScanSettings& settings, const ImageStack& stack) {
    const Matrix2 direction = stack.grid ? Matrix2(stack.grid->direction.topLeftCorner<2, 2>()) : Matrix2::Identity();
    const Vector2 pitch = pitch_mm(settings, stack);
    PanelLayout layout = PanelLayout::centred(stack.source->shape().panel, direction * pitch.asDiagonal());
    if (stack.grid && pitch.isApprox(stack.grid->spacing_mm.head<2>(), 1e-6)) {
        layout.first_pixel_mm = stack.grid->origin_mm.head<2>();
    }
    return layout;
}

GeometrySource state_geometry(const ScanSettings& settings, const ImageStack& stack, const JobListener& listener) {
    if (uses_scanner(settings, stack)) {
        std::ranges::for_each(stack.scanner->warnings, listener.warning);
        return from_scanner(settings, stack);
    }
    return uses_file(settings, stack) ? from_file(settings, stack, listener) : from_settings(settings, stack, listener);
}

}  // namespace conetrack
