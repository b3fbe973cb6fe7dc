#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/error.h"
#include "datasets/file_names.h"
#include "datasets/frames/frame_stack.h"
#include "datasets/scanners/readers.h"
#include "datasets/xml_file.h"

namespace conetrack {

namespace fs = std::filesystem;

namespace {

/// Those of one folder that are for this filter and direction.
std::vector<fs::path> air_files_in(const fs::path& folder, bool has_bowtie, bool angles_rise) {
    const auto starting = [files = list_files(folder, {".xim"})](std::string_view start) {
        std::vector<fs::path> found = files;
        std::erase_if(found, [&](const fs::path& file) { return !lower_case(file.filename()).starts_with(start); });
        return found;
    };
    if (!has_bowtie) {
        return starting("filter.");
    }
    const std::vector<fs::path> turning = starting(angles_rise ? "filterbowtie_cc" : "filterbowtie_cw");
    return turning.empty() ? starting("filterbowtie.") : turning;
}

/// One set for each folder that has any.
std::vector<std::vector<Frame>> find_air_sets(const fs::path& scan_folder, bool has_bowtie, bool angles_rise) {
    constexpr int deepest = 5;
    std::vector<std::vector<Frame>> sets;
    std::vector folders{scan_folder};
    for (int depth = 0; depth <= deepest; ++depth) {
        for (const fs::path& folder : std::exchange(folders, {})) {
            std::vector<Frame> set = read_frames(air_files_in(folder, has_bowtie, angles_rise));
            std::erase_if(set, [](const Frame& frame) { return frame.size.pixels() == 0; });
            if (!set.empty()) {
                sets.push_back(std::move(set));
            }
            std::ranges::copy_if(list_folders(folder), std::back_inserter(folders), [&](const fs::path& below) {
                const std::string name = lower_case(below.filename());
                return depth > 1 || name.starts_with(depth == 0 ? "calibrations" : "air");
            });
        }
    }
    return sets;
}

void add_flats(ScannerRecord& record, const fs::path& scan_folder, const Frame& projection, bool has_bowtie,
               bool angles_rise) {
    auto sets = find_air_sets(scan_folder, has_bowtie, angles_rise);
    const auto prefer = [&](const auto& is_better) {
        if (std::ranges::any_of(sets, is_better)) {
            std::erase_if(sets, std::not_fn(is_better));
        }
    };
    prefer([&](const auto& set) { return set[0].size == projection.size; });
    prefer([&](const auto& set) { return std::abs(set[0].kilovolts - projection.kilovolts) < 1; });
    prefer([](const auto& set) { return lower_case(set[0].file.parent_path().filename()) == "current"; });
    if (sets.size() != 1) {
        record.flat_warning = fmt::format(
            "{} for this scan under {}, so air is taken as one level{}; give --flat",
            sets.empty() ? "there are no air frames" : "there are several sets of air frames",
            (scan_folder / "Calibrations").string(), has_bowtie ? " and the bowtie filter will shade the volume" : "");
        return;
    }
    if (std::ranges::any_of(sets[0], [](const Frame& air) { return air.exposure <= 0; })) {
        record.exposures.clear();
    }
    for (const Frame& air : sets[0]) {
        if (sets[0].size() > 1 && !air.gantry_deg) {
            throw FileError(air.file, "does not give its angle");
        }
        record.flats.push_back({.path = air.file,
                                .gantry_deg = air.gantry_deg.value_or(0),
                                .exposure = record.exposures.empty() ? 1 : air.exposure});
    }
}

}  // namespace

ImageStack read_truebeam(const fs::path& scan_xml, ImageSeries series) {
    const XmlFile xml(scan_xml);
    const pugi::xml_node scan = XmlFile::find(xml.root(), "Acquisitions");
    ScannerRecord record{.format = "Varian TrueBeam (XIM)", .descriptions = {scan_xml}, .has_patient = true};
    GantryPose pose{.source_to_axis_mm = xml.number(scan, "SAD"), .source_to_panel_mm = xml.number(scan, "SID")};
    const double lateral_mm = xml.number(scan, "ImagerLat", 0);
    const std::vector<Frame> frames = usable_frames(series, record);
    ImageStack stack = stack_of(frames, std::move(series));
    for (const Frame& frame : frames) {
        pose.gantry_deg = frame.gantry_deg.value_or(0);
        pose.panel_offset_x_mm = frame.lateral_mm.value_or(lateral_mm);
        pose.panel_offset_y_mm = frame.longitudinal_mm.value_or(0);
        record.poses.push_back(pose);
    }
    const Frame& first = frames.front();
    // Scan.xml gives the pitch to more digits, but of the panel as it is before any binning.
    Vector2 pitch_mm(xml.number(scan, "ImagerResX", first.pitch_mm ? std::optional(0.0) : std::nullopt),
                     xml.number(scan, "ImagerResY", first.pitch_mm ? std::optional(0.0) : std::nullopt));
    if (first.pitch_mm && !pitch_mm.isApprox(*first.pitch_mm, 0.01)) {
        pitch_mm = *first.pitch_mm;
    }
    record.layout = upright_layout(first.size, pitch_mm);
    for (const char* name : {"PatientPosition", "PatientOrientation"}) {
        if (record.patient_position.empty()) {
            record.patient_position = patient_position_in(XmlFile::text(xml.root(), name));
        }
    }
    const std::string bowtie = lower_case(XmlFile::text(scan, "Bowtie"));
    add_flats(record, scan_xml.parent_path(), first, !bowtie.empty() && bowtie.find("none") == std::string::npos,
              xml.number(scan, "StopAngle", 0) > xml.number(scan, "StartAngle", 0));
    record.assumptions.emplace_back("row 0: towards the gantry");
    return with_record(std::move(stack), std::move(record));
}

}  // namespace conetrack
