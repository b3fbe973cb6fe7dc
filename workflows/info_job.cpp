#include "workflows/info_job.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "datasets/dicom_header.h"
#include "datasets/file_names.h"
#include "datasets/rtk_geometry.h"
#include "datasets/sequence.h"
#include "datasets/video.h"
#include "workflows/scan.h"

namespace conetrack {
namespace {

void add_orbit(Facts& facts, const std::vector<GantryPose>& poses) {
    const auto add_range = [&](const char* name, double GantryPose::* value, const char* unit) {
        const auto [low, high] = std::ranges::minmax(poses, {}, value);
        if (low.*value != high.*value) {
            facts.emplace_back(name, fmt::format("{:.6g} to {:.6g} {}", low.*value, high.*value, unit));
        } else if (low.*value != 0) {
            facts.emplace_back(name, fmt::format("{:.6g} {}", low.*value, unit));
        }
    };
    facts.emplace_back("views", fmt::format("{}, first at {:.6g} and last at {:.6g} degrees", poses.size(),
                                            poses.front().gantry_deg, poses.back().gantry_deg));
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
    const std::vector<double>& times_s = sequence.times_s;
    facts.emplace_back("frames a second",
                       times_s.size() > 1
                           ? fmt::format("{:.4g}", static_cast<double>(times_s.size() - 1) / times_s.back())
                           : "not given");
    facts.emplace_back("pixel size", sequence.pitch_mm
                                         ? fmt::format("{:.4g} mm at the panel", fmt::join(*sequence.pitch_mm, " x "))
                                         : "not given");
}

/// A volume may well lie beside a geometry.xml that is not its own.
bool is_described_by_geometry(const ScanSettings& settings, const ImageStack& stack) {
    const std::filesystem::path& file = stack.series.files.front();
    const bool given = !settings.geometry.empty() || settings.sad || settings.sdd;
    return given || (has_geometry(settings, stack) &&
                     (file != settings.scan || lower_case(file.filename()).starts_with("proj")));
}

}  // namespace

Facts describe_file(const ScanSettings& settings, const JobListener& listener) {
    check_settings(settings);
    Facts facts;
    if (has_ending(settings.scan, {".xml"})) {
        add_orbit(facts, read_rtk_geometry(settings.scan));
        return facts;
    }
    if (is_video(settings.scan) || DicomHeader::read(settings.scan)) {
        add_sequence(facts, open_sequence(settings.scan));
        return facts;
    }
    ImageStack stack = open_projections(settings, listener);
    add_images(facts, stack);
    if (!is_described_by_geometry(settings, stack)) {
        return facts;
    }
    const Scan scan = with_geometry(std::move(stack), settings, listener);
    facts.emplace_back("values taken as", scan.stack.has_integer_pixels ? "intensities" : "line integrals");
    if (!scan.geometry_file.empty()) {
        facts.emplace_back("geometry", scan.geometry_file);
        add_orbit(facts, read_rtk_geometry(scan.geometry_file));
    }
    facts.emplace_back("coverage", scan.coverage.description());
    facts.emplace_back("field of view", fmt::format("{:.1f} mm across, {:.1f} mm along the axis",
                                                    2 * scan.coverage.radius_mm, 2 * scan.coverage.half_height_mm));
    facts.emplace_back("default volume", describe(job_grid({}, scan.orbit, scan.coverage)));
    return facts;
}

}  // namespace conetrack
