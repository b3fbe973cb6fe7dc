#include "workflows/info_job.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "datasets/file_names.h"
#include "datasets/geometry_rows.h"
#include "datasets/image_file.h"
#include "datasets/rtk_geometry.h"
#include "datasets/scanners/scanner_files.h"
#include "datasets/sequence.h"
#include "datasets/volume_file.h"
#include "workflows/preparation.h"

namespace conetrack {
namespace {

void add_orbit(Facts& facts, const std::vector<GantryPose>& poses) {
    const auto add_range = [&](const char* name, double GantryPose::* value, const char* unit) {
        const auto [low, high] = std::ranges::minmax(poses, {}, value);
        if (high.*value - low.*value > 1e-6) {
            facts.emplace_back(name, fmt::format("{:.6g} to {:.6g} {}", low.*value, high.*value, unit));
        } else if (std::abs(low.*value) > 1e-6) {
            facts.emplace_back(name, fmt::format("{:.6g} {}", low.*value, unit));
        }
    };
    if (poses.size() > 1) {
        facts.emplace_back("views", fmt::format("{}, first at {:.6g} and last at {:.6g} degrees", poses.size(),
                                                poses.front().gantry_deg + 0.0, poses.back().gantry_deg));
    }
    add_range("source to axis", &GantryPose::source_to_axis_mm, "mm");
    add_range("source to detector", &GantryPose::source_to_panel_mm, "mm");
    add_range("panel offset x", &GantryPose::panel_offset_x_mm, "mm");
    add_range("panel offset y", &GantryPose::panel_offset_y_mm, "mm");
    add_range("source offset x", &GantryPose::source_offset_x_mm, "mm");
    add_range("source offset y", &GantryPose::source_offset_y_mm, "mm");
    add_range("in-plane angle", &GantryPose::in_plane_deg, "degrees");
    add_range("out-of-plane angle", &GantryPose::out_of_plane_deg, "degrees");
}

void add_images(Facts& facts, const ImageStack& stack) {
    const StackShape shape = stack.source->shape();
    if (const auto& files = stack.series.files; files.size() > 1) {
        facts.emplace_back(
            "files", fmt::format("{} to {}", files.front().filename().string(), files.back().filename().string()));
    }
    facts.emplace_back("images", fmt::format("{} of {} x {} pixels, {}", shape.views, shape.panel.columns,
                                             shape.panel.rows, stack.stored_type));
    if (stack.grid) {
        facts.emplace_back("spacing", fmt::format("{:.6g} mm", fmt::join(stack.grid->spacing_mm, " x ")));
        facts.emplace_back("origin", fmt::format("{:.6g} mm", fmt::join(stack.grid->origin_mm, ", ")));
    }
    if (!stack.series.irregularity.empty()) {
        facts.emplace_back("numbering", stack.series.irregularity);
    }
}

void add_sequence(Facts& facts, const Sequence& sequence) {
    add_images(facts, sequence.stack);
    const std::optional<double> rate = mean_frame_rate(sequence.times_s);
    facts.emplace_back("frames a second", rate ? fmt::format("{:.4g}", *rate) : "not given");
    facts.emplace_back("pixel size", sequence.pitch_mm
                                         ? fmt::format("{:.4g} mm at the panel", fmt::join(*sequence.pitch_mm, " x "))
                                         : "not given");
}

std::string air_text(const ScannerRecord& record) {
    if (!record.flats.empty()) {
        return record.flats.size() == 1
                   ? record.flats[0].path.string()
                   : fmt::format("{} frames by angle, from {}", record.flats.size(), record.flats[0].path.string());
    }
    return record.air_level ? fmt::format("{:g}", *record.air_level) : "to be found in the images";
}

void add_scanner(Facts& facts, const ScannerRecord& record) {
    facts.emplace_back("scanner", record.format);
    if (record.layout.size.pixels() != 0) {
        const Vector2 pitch_mm = record.layout.steps_mm.colwise().norm();
        facts.emplace_back("panel", fmt::format("{} x {} pixels of {:.6g} mm", record.layout.size.columns,
                                                record.layout.size.rows, fmt::join(pitch_mm, " x ")));
    }
    add_orbit(facts, record.poses);
    if (!record.patient_position.empty()) {
        facts.emplace_back("patient position", record.patient_position);
    }
    facts.emplace_back("air", air_text(record));
    if (!record.dark.empty()) {
        facts.emplace_back("dark", record.dark);
    }
    if (!record.exposures.empty()) {
        const auto [low, high] = std::ranges::minmax(record.exposures);
        facts.emplace_back("norm chamber", fmt::format("{:g} to {:g}", low, high));
    }
}

void add_geometry(Facts& facts, const ScanSettings& settings, const Scan& scan) {
    const GeometrySource& source = *scan.source;
    facts.emplace_back("values taken as", scan.stack.has_integer_pixels ? "intensities" : "line integrals");
    if (!source.file.empty()) {
        facts.emplace_back("geometry", source.file);
    }
    if (source.form == "RTK XML" && !scan.stack.scanner) {
        add_orbit(facts, read_rtk_geometry(source.file));
    } else if (!scan.stack.scanner || gives_own_geometry(settings) || settings.sad || settings.sdd) {
        facts.emplace_back("orbit", fmt::format("{:.6g} mm to the axis and {:.6g} mm to the detector, from {}",
                                                scan.source_to_axis_mm(), scan.source_to_panel_mm(),
                                                source.form.empty() ? "the options" : source.form));
    }
    const Vector2 axis_px = scan.geometry.views.front().project(scan.orbit.centre_mm);
    facts.emplace_back("axis", fmt::format("at {} {:.2f} in the first view", scan.axis_is_horizontal ? "row" : "column",
                                           axis_px[scan.axis_is_horizontal ? 1 : 0]));
    facts.emplace_back("coverage", scan.coverage.description());
    facts.emplace_back("field of view", fmt::format("{:.1f} mm across, {:.1f} mm along the axis",
                                                    2 * scan.coverage.radius_mm, 2 * scan.coverage.half_height_mm));
    facts.emplace_back("default volume", describe(job_grid({}, scan.orbit, scan.coverage)));
}

/// A volume may well lie beside a geometry.xml that is not its own.
bool is_described_by_geometry(const ScanSettings& settings, const ImageStack& stack) {
    const std::filesystem::path& file = stack.series.files.front();
    const bool given = stack.scanner || !settings.geometry.empty() || settings.sad || settings.sdd;
    return given || (has_geometry(settings, stack) &&
                     (file != settings.scan || lower_case(file.filename()).starts_with("proj")));
}

/// Empty unless the file is a geometry, a 4D volume, or a scanner's description that has come without its images.
Facts describe_lone_file(const std::filesystem::path& file) {
    Facts facts;
    if (const auto record = describe_without_images(file)) {
        add_scanner(facts, *record);
    } else if (is_scanner_path(file)) {
        return facts;
    } else if (is_4d_file(file)) {
        const ImageFile image(file, ImageFile::Dimensions::up_to_four);
        facts = {{"phases", std::to_string(image.volumes())},
                 {"volume", fmt::format("{}, {}", describe(image.grid()), image.stored_type())},
                 {"origin", fmt::format("{:.6g} mm", fmt::join(image.grid().origin_mm, ", "))}};
    } else if (has_ending(file, {".xml"})) {
        add_orbit(facts, read_rtk_geometry(file));
    } else if (has_ending(file, {".geom", ".vec", ".txt", ".csv", ".dat"})) {
        const GeometryRows rows(file);
        facts.emplace_back(
            "views", fmt::format("{}, as {}", rows.views(), rows.are_vectors() ? "cone_vec rows" : "3 x 4 matrices"));
    }
    return facts;
}

}  // namespace

Facts describe_file(const ScanSettings& settings, const JobListener& listener) {
    check_settings(settings);
    Facts facts = std::filesystem::is_directory(settings.scan) ? Facts() : describe_lone_file(settings.scan);
    if (!facts.empty()) {
        return facts;
    }
    if (is_fluoroscopy(settings)) {
        add_sequence(facts, open_sequence(settings.scan));
        return facts;
    }
    const ImageStack stack = open_projections(settings, listener);
    add_images(facts, stack);
    if (stack.scanner) {
        add_scanner(facts, *stack.scanner);
        if (!stack.scanner->flat_warning.empty()) {
            listener.warning(stack.scanner->flat_warning);
        }
    }
    if (is_described_by_geometry(settings, stack)) {
        add_geometry(facts, settings, prepared_scan(stack, settings, listener));
    }
    for (std::string& assumption : assumptions_for(settings, stack)) {
        facts.emplace_back("assumed", std::move(assumption));
    }
    return facts;
}

}  // namespace conetrack
