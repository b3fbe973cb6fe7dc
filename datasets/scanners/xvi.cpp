#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "core/error.h"
#include "datasets/file_names.h"
#include "datasets/frames/frame_stack.h"
#include "datasets/scanners/readers.h"
#include "datasets/text_file.h"
#include "datasets/xml_file.h"

namespace conetrack {

namespace fs = std::filesystem;

namespace {

constexpr double source_to_axis_mm = 1000;
constexpr double source_to_panel_mm = 1536;

struct Entry {
    GantryPose pose;
    bool is_used = true;
};

/// Anonymisers have been known to drop a capital from these names, hence the second spellings.
double frame_number(const XmlFile& xml, pugi::xml_node frame, std::size_t index,
                    std::initializer_list<std::string_view> spellings) {
    std::string text;
    for (const std::string_view name : spellings) {
        text = text.empty() ? XmlFile::text(frame, name) : text;
    }
    return number_in(xml.path(), fmt::format("<{}> in frame {}", *spellings.begin(), index + 1), text);
}

std::map<double, Entry> entries_by_number(const XmlFile& xml) {
    std::map<double, Entry> entries;
    for (const pugi::xml_node frame : XmlFile::find(xml.root(), "Frames").children()) {
        if (!XmlFile::is_named(frame, "Frame")) {
            continue;
        }
        const auto number = [&](std::initializer_list<std::string_view> spellings) {
            return frame_number(xml, frame, entries.size(), spellings);
        };
        // The kV source is a quarter turn ahead of the gantry.
        const Entry entry{.pose = {.source_to_axis_mm = source_to_axis_mm,
                                   .source_to_panel_mm = source_to_panel_mm,
                                   .gantry_deg = number({"GantryAngle", "antryAngle", "Gantryngle"}) + 90,
                                   .panel_offset_x_mm = -number({"UCentre", "Uentre"}),
                                   .panel_offset_y_mm = number({"VCentre", "Ventre"})},
                          .is_used = lower_case(XmlFile::text(frame, "Exposed")) != "false" &&
                                     lower_case(XmlFile::text(frame, "Inactive")) != "true"};
        if (const double seq = xml.number(frame, "Seq", static_cast<double>(entries.size() + 1));
            !entries.emplace(seq, entry).second) {
            throw FileError(xml.path(), fmt::format("has two frames with <Seq> {:g}", seq));
        }
    }
    if (entries.empty()) {
        throw FileError(xml.path(), "has no <Frame> elements");
    }
    return entries;
}

/// By the numbers in the files' names where those are the frames' own, and otherwise in order if none is missing.
std::vector<Entry> entries_of_files(const XmlFile& xml, const ImageSeries& series) {
    std::map<double, Entry> entries = entries_by_number(xml);
    const std::size_t stated = entries.size();
    std::vector<Entry> paired;
    if (series.files.size() == stated && series.irregularity.empty()) {
        std::ranges::transform(entries, std::back_inserter(paired), [](const auto& entry) { return entry.second; });
        return paired;
    }
    const auto refuse = [&](const std::string& cause) {
        return FileError(xml.path(),
                         fmt::format("describes {} frames, and {} are there; {}", stated, series.files.size(), cause));
    };
    for (std::size_t index = 0; index < series.numbers.size(); ++index) {
        auto found = entries.extract(std::floor(series.numbers[index]));
        if (!found) {
            throw refuse(series.irregularity.empty() ? series.files[index].filename().string() + " has no entry"
                                                     : series.irregularity);
        }
        paired.push_back(found.mapped());
    }
    for (const auto& [number, entry] : entries) {
        if (entry.is_used || paired.empty()) {
            throw refuse(fmt::format("frame {:g} is missing", number));
        }
    }
    return paired;
}

}  // namespace

ImageStack read_xvi(const fs::path& frames_xml, ImageSeries series) {
    const std::vector<Entry> entries = entries_of_files(XmlFile(frames_xml), series);
    std::vector<Frame> frames = read_frames(series.files);
    ScannerRecord record{
        .format = "Elekta XVI (HIS)",
        .descriptions = {frames_xml},
        .has_patient = true,
        .air_level = 65536,
        .assumptions = {fmt::format("distances: {} and {} mm, as on every XVI", source_to_axis_mm, source_to_panel_mm),
                        "row 0: towards the gantry"}};
    std::vector<Frame> used;
    for (std::size_t index = 0; index < frames.size(); ++index) {
        if (entries[index].is_used && frames[index].size.pixels() != 0) {
            used.push_back(frames[index]);
            record.poses.push_back(entries[index].pose);
        }
    }
    if (used.size() < frames.size()) {
        record.assumptions.push_back(
            fmt::format("empty, unexposed or inactive frames: {} left out", frames.size() - used.size()));
    }
    ImageStack stack = stack_of(used, std::move(series));
    record.layout = upright_layout(used.front().size, used.front().pitch_mm.value_or(Vector2::Zero()));
    return with_record(std::move(stack), std::move(record));
}

}  // namespace conetrack
