#include "workflows/scan.h"

#include <fmt/format.h>

#include <Eigen/Geometry>
#include <utility>

#include "core/numbers.h"
#include "datasets/file_names.h"
#include "datasets/rtk_geometry.h"

namespace conetrack {

namespace fs = std::filesystem;

namespace {

bool describes_orbit(const ScanSettings& s) {
    return s.sad || s.sdd || s.arc || s.step || s.start_angle || !s.axis.empty() || s.mirror;
}

Vector2 pitch_mm(const ScanSettings& settings, const ImageStack& stack) {
    if (settings.pitch.size() > 2) {
        throw SettingError("--pitch takes one or two numbers");
    }
    if (!settings.pitch.empty()) {
        return {settings.pitch.front(), settings.pitch.back()};
    }
    if (!stack.grid) {
        throw SettingError(
            fmt::format("{}: TIFF and PNG images carry no reliable pixel size; give --pitch", settings.scan.string()));
    }
    return stack.grid->spacing_mm.head<2>();
}

/// The images' own coordinates, as RTK takes them. Without any, or with another pitch, the panel is centred.
PanelLayout stored_layout(const ScanSettings& settings, const ImageStack& stack) {
    const Matrix2 direction = stack.grid ? Matrix2(stack.grid->direction.topLeftCorner<2, 2>()) : Matrix2::Identity();
    const Vector2 pitch = pitch_mm(settings, stack);
    PanelLayout layout = PanelLayout::centred(stack.source->shape().panel, direction * pitch.asDiagonal());
    if (stack.grid && pitch.isApprox(stack.grid->spacing_mm.head<2>(), 1e-6)) {
        layout.first_pixel_mm = stack.grid->origin_mm.head<2>();
    }
    return layout;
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

PanelLayout aligned(PanelLayout layout, const ScanSettings& settings) {
    const int across = std::abs(layout.steps_mm(0, 0)) >= std::abs(layout.steps_mm(0, 1)) ? 0 : 1;
    layout.first_pixel_mm -= settings.axis_offset.value_or(0) * layout.steps_mm.col(across);
    // Rows run down on a screen, so an image whose steps keep their handedness is displayed mirrored.
    const double anticlockwise = layout.steps_mm.determinant() < 0 ? 1 : -1;
    const Matrix2 untilt =
        Eigen::Rotation2Dd(-anticlockwise * radians(settings.axis_tilt.value_or(0))).toRotationMatrix();
    return {
        .size = layout.size, .first_pixel_mm = untilt * layout.first_pixel_mm, .steps_mm = untilt * layout.steps_mm};
}

PanelLayout layout_from_settings(const ScanSettings& settings, const ImageStack& stack) {
    PanelLayout layout = stored_layout(settings, stack);
    if (!stack.grid || !settings.axis.empty()) {
        layout =
            PanelLayout::centred(layout.size, bare_directions(settings.axis) * pitch_mm(settings, stack).asDiagonal());
    } else if (layout.first_pixel_mm.isZero() || settings.axis_offset) {
        layout = PanelLayout::centred(layout.size, layout.steps_mm);
    }
    if (settings.mirror) {
        layout.steps_mm.row(0) *= -1;
        layout.first_pixel_mm.x() *= -1;
    }
    return aligned(layout, settings);
}

ScanGeometry geometry_from_settings(const ScanSettings& settings, const ImageStack& stack,
                                    const JobListener& listener) {
    if (!settings.sad || !settings.sdd) {
        throw SettingError(fmt::format("{}: the geometry is not known; give --geometry FILE, or --sad, --sdd{}",
                                       settings.scan.string(), stack.grid ? " and --arc" : ", --pitch and --arc"));
    }
    if (*settings.sdd < *settings.sad) {
        throw SettingError(
            "--sdd is less than --sad, which puts the detector before the axis; both are measured from the source");
    }
    if (settings.arc && settings.step) {
        throw SettingError("give --arc or --step, not both");
    }
    if (!stack.series.irregularity.empty()) {
        throw FileError(settings.scan, stack.series.irregularity + ", so the images' angles are not known");
    }
    const int views = stack.source->shape().views;
    if (!settings.arc && !settings.step) {
        listener.note("No --arc was given: taking the images to cover 360 degrees");
    }
    const GantryPose first{.source_to_axis_mm = *settings.sad,
                           .source_to_panel_mm = *settings.sdd,
                           .gantry_deg = settings.start_angle.value_or(0)};
    return make_geometry(circular_orbit(first, views, settings.step.value_or(settings.arc.value_or(360) / views)),
                         layout_from_settings(settings, stack));
}

std::vector<GantryPose> poses_from_file(const fs::path& file, const ScanSettings& settings, const ImageStack& stack) {
    if (describes_orbit(settings)) {
        throw SettingError(
            "--geometry gives the whole orbit; leave out --sad, --sdd, --arc, --step, --start-angle, --axis and "
            "--mirror");
    }
    std::vector<GantryPose> poses = read_rtk_geometry(file);
    if (const int views = stack.source->shape().views; std::ssize(poses) != views) {
        const std::string& hint = stack.series.irregularity;
        throw FileError(settings.scan, fmt::format("has {} images, but {} has {} views{}{}", views, file.string(),
                                                   poses.size(), hint.empty() ? "" : "; ", hint));
    }
    return poses;
}

ScanGeometry geometry_from_poses(const std::vector<GantryPose>& poses, const ScanSettings& settings,
                                 const ImageStack& stack, const JobListener& listener) {
    const PanelLayout layout = stored_layout(settings, stack);
    if (layout.first_pixel_mm.isZero()) {
        listener.warning(fmt::format(
            "{} has its origin at 0, so the geometry's offsets count from the panel's corner, not its centre",
            settings.scan.string()));
    }
    return make_geometry(poses, aligned(layout, settings));
}

Scan placed(ImageStack stack, const fs::path& file, std::vector<GantryPose> poses, const ScanSettings& settings,
            const JobListener& listener) {
    ScanGeometry geometry = file.empty() ? geometry_from_settings(settings, stack, listener)
                                         : geometry_from_poses(poses, settings, stack, listener);
    const auto blame = [&](const Error& error) { return FileError(file.empty() ? settings.scan : file, error.what()); };
    try {
        const UprightScan upright(geometry);
        Coverage coverage(upright);
        for (const std::string& warning : coverage.warnings) {
            listener.warning(warning);
        }
        return {.stack = std::move(stack),
                .geometry_file = file,
                .poses = std::move(poses),
                .geometry = std::move(geometry),
                .axis_is_horizontal = upright.transposed,
                .orbit = upright.orbit,
                .coverage = std::move(coverage)};
    } catch (const GeometryError& error) {
        throw blame(error);
    } catch (const LimitError& error) {
        throw blame(error);
    }
}

}  // namespace

ScanGeometry geometry_from_file(const fs::path& file, const ScanSettings& settings, const ImageStack& stack,
                                const JobListener& listener) {
    return geometry_from_poses(poses_from_file(file, settings, stack), settings, stack, listener);
}

std::string describe(const Scan& scan) {
    return fmt::format("{} views of {} x {} pixels: {}", scan.geometry.view_count(), scan.geometry.panel.columns,
                       scan.geometry.panel.rows, scan.coverage.description());
}

ImageStack open_projections(const ScanSettings& settings, const JobListener& listener) {
    if (settings.scan.empty()) {
        throw SettingError("name the scan: a stack of projections, or a folder of images");
    }
    ImageStack stack = open_image_stack(settings.scan);
    if (const auto& others = stack.series.left_out; !others.empty()) {
        listener.note(fmt::format("Left out, as not named like the projections: {}{}",
                                  others.front().filename().string(),
                                  others.size() > 1 ? fmt::format(" and {} more", others.size() - 1) : ""));
    }
    return stack;
}

fs::path geometry_file_for(const ScanSettings& settings, const ImageStack& stack) {
    if (!settings.geometry.empty() || describes_orbit(settings)) {
        return settings.geometry;
    }
    const fs::path folder = stack.series.files.front().parent_path();
    for (const fs::path& file : list_files(folder.empty() ? "." : folder)) {
        if (lower_case(file.filename()) == "geometry.xml") {
            return file;
        }
    }
    return {};
}

bool has_geometry(const ScanSettings& settings, const ImageStack& stack) {
    return describes_orbit(settings) || !geometry_file_for(settings, stack).empty();
}

Scan with_geometry(ImageStack stack, const ScanSettings& settings, const JobListener& listener) {
    const fs::path file = geometry_file_for(settings, stack);
    auto poses = file.empty() ? std::vector<GantryPose>() : poses_from_file(file, settings, stack);
    return placed(std::move(stack), file, std::move(poses), settings, listener);
}

Scan realigned(const Scan& scan, const ScanSettings& settings, const JobListener& listener) {
    return placed(scan.stack, scan.geometry_file, scan.poses, settings, listener);
}

}  // namespace conetrack
