#include "workflows/scan.h"

#include <fmt/format.h>

#include <Eigen/Geometry>
#include <algorithm>
#include <utility>

#include "core/numbers.h"
#include "datasets/dicom_tags.h"
#include "datasets/scanners/readers.h"
#include "datasets/scanners/scanner_files.h"
#include "datasets/video.h"

namespace conetrack {

namespace fs = std::filesystem;

namespace {

std::string position_of(const ScanSettings& settings, const ImageStack& stack) {
    const std::string stated = stack.scanner ? stack.scanner->patient_position : "";
    if (!settings.patient_position.empty()) {
        return settings.patient_position;
    }
    if (stated == unknown_patient_position && !stack.scanner->follows_patient) {
        const auto& files = stack.scanner->descriptions;
        throw FileError(files.empty() ? settings.scan : files.front(),
                        "has a patient position that is not understood; give --patient-position");
    }
    return stated == unknown_patient_position ? "" : stated;
}

Matrix3 patient_from_stated(const ScanSettings& settings, const ImageStack& stack, const GeometrySource& source) {
    Matrix3 result = Matrix3::Identity();
    if (settings.flip || settings.turn != 0) {
        const Vector3 axis = fit_orbit(source.stated.geometry).axis();
        result = Eigen::AngleAxisd(radians(settings.turn), axis) *
                 (result - (settings.flip ? 2 : 0) * axis * axis.transpose());
    }
    if (source.follows_patient) {
        return result;
    }
    // The couch turns about the vertical, whose upward end is -y.
    const Eigen::AngleAxisd couch(radians(stack.scanner ? stack.scanner->couch_deg : 0), Vector3::UnitY());
    return patient_from_supine(position_of(settings, stack)) * couch * result;
}

void note_left_out(const ImageStack& stack, const JobListener& listener) {
    const auto& others = stack.series.left_out;
    if (others.empty()) {
        return;
    }
    const bool could_calibrate = !stack.scanner && std::ranges::any_of(others, is_named_like_calibration);
    listener.note(fmt::format("Left out, as not named like the projections: {}{}{}", others.front().filename().string(),
                              others.size() > 1 ? fmt::format(" and {} more", others.size() - 1) : "",
                              could_calibrate ? ". Flats and darks are used only through --flat and --dark" : ""));
}

}  // namespace

double Scan::source_to_panel_mm() const {
    const ViewGeometry& view = geometry.views[0];
    return std::abs(
        (view.first_pixel_mm - view.source_mm).dot(view.column_step_mm.cross(view.row_step_mm).normalized()));
}

std::string describe(const Scan& scan) {
    return fmt::format("{}{} views of {} x {} pixels: {}", scan.stack.scanner ? scan.stack.scanner->format + ", " : "",
                       scan.geometry.view_count(), scan.geometry.panel.columns, scan.geometry.panel.rows,
                       scan.coverage.description());
}

ImageStack open_projections(const ScanSettings& settings, const JobListener& listener) {
    if (settings.scan.empty()) {
        throw SettingError("name the scan: a scanner's folder, a stack of projections, or a folder of images");
    }
    std::optional<ImageStack> from_scanner = open_scanner_files(settings.scan, gives_own_geometry(settings));
    ImageStack stack = from_scanner ? std::move(*from_scanner) : open_image_stack(settings.scan);
    note_left_out(stack, listener);
    if (!stack.scanner) {
        stack.geometry_files = find_geometry_files(stack.series);
    }
    return stack;
}

std::vector<std::string> assumptions_for(const ScanSettings& settings, const ImageStack& stack) {
    if (!stack.scanner) {
        return {};
    }
    std::vector<std::string> assumptions = stack.scanner->assumptions;
    if (stack.scanner->has_patient && !stack.scanner->follows_patient && position_of(settings, stack).empty()) {
        assumptions.emplace_back("patient position: HFS, as the files give none; --patient-position sets it");
    }
    return assumptions;
}

void note_assumptions(const ScanSettings& settings, const ImageStack& stack, const JobListener& listener) {
    for (const std::string& assumption : assumptions_for(settings, stack)) {
        listener.note("Assumed " + assumption);
    }
}

bool is_fluoroscopy(const ScanSettings& settings) {
    const bool is_scan = gives_own_geometry(settings) || is_scanner_path(settings.scan);
    const std::vector<DicomFile> files =
        is_scan || is_video(settings.scan) ? std::vector<DicomFile>() : dicom_files_of(settings.scan);
    return is_video(settings.scan) ||
           (!files.empty() && files.front().header.text(tag::modality) != "CT" && !is_dicom_rotation(files));
}

ScanGeometry patient_geometry(const ImageStack& stack, const GeometrySource& source, const ScanSettings& settings) {
    source.stated.geometry.validate();
    ScanGeometry geometry = source.stated.corrected({.offset_px = settings.axis_offset.value_or(0),
                                                     .tilt_deg = settings.axis_tilt.value_or(0),
                                                     .reverse = settings.reverse});
    const Matrix3 turn = patient_from_stated(settings, stack, source);
    for (ViewGeometry& view : geometry.views) {
        view = view.transformed(turn);
    }
    return geometry;
}

Scan place_scan(ImageStack stack, std::shared_ptr<const GeometrySource> source, const ScanSettings& settings) {
    const fs::path blamed = source->file.empty() ? settings.scan : source->file;
    try {
        ScanGeometry geometry = patient_geometry(stack, *source, settings);
        const UprightScan upright(geometry);
        Coverage coverage(upright);
        std::string position = position_of(settings, stack);
        return {.stack = std::move(stack),
                .source = std::move(source),
                .geometry = std::move(geometry),
                .patient_position = position.empty() ? "HFS" : std::move(position),
                .axis_is_horizontal = upright.transposed,
                .orbit = upright.orbit,
                .coverage = std::move(coverage)};
    } catch (const GeometryError& error) {
        throw FileError(blamed, error.what());
    } catch (const LimitError& error) {
        throw FileError(blamed, error.what());
    }
}

}  // namespace conetrack
