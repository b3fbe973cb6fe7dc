#include <fmt/format.h>

#include <utility>

#include "datasets/file_names.h"
#include "datasets/frames/frame_stack.h"
#include "datasets/scanners/readers.h"
#include "datasets/xml_file.h"

namespace conetrack {

namespace fs = std::filesystem;

ScannerRecord describe_obi(const fs::path& projection_info_xml) {
    const XmlFile xml(projection_info_xml);
    const pugi::xml_node session = XmlFile::find(xml.root(), "SessionInfo");
    // The lateral position is there in full-fan files too, where it does not apply.
    const bool is_half_fan = lower_case(XmlFile::text(session, "FanType")) == "halffan";
    const GantryPose pose{
        .source_to_axis_mm = xml.number(session, "CalibratedSAD"),
        .source_to_panel_mm = xml.number(session, "CalibratedSID"),
        .panel_offset_x_mm = xml.number(session, "CalibratedDetectorOffsetX") +
                             (is_half_fan ? xml.number(session, "DetectorPosLat") : 0),
        .panel_offset_y_mm = -xml.number(session, "CalibratedDetectorOffsetY")};  // It runs with the rows.
    return {.format = "Varian OBI (HND)",
            .descriptions = {projection_info_xml},
            .poses = {pose},
            .patient_position = patient_position_in(XmlFile::text(session, "PatientPosition")),
            .has_patient = true,
            .usual_air_level = 139000,
            .assumptions = {"row 0: towards the gantry"}};
}

ImageStack read_obi(const fs::path& projection_info_xml, ImageSeries series) {
    ScannerRecord record = describe_obi(projection_info_xml);
    const XmlFile xml(projection_info_xml);
    const auto files = static_cast<double>(series.files.size());
    if (const double stated = xml.number(xml.root(), "NumberOfProj", files); stated != files) {
        record.warnings.push_back(fmt::format("{} counts {:g} frames, and {:g} are there; each keeps its own angle",
                                              projection_info_xml.filename().string(), stated, files));
    }
    const std::vector<Frame> frames = usable_frames(series, record);
    ImageStack stack = stack_of(frames, std::move(series));
    record.poses.assign(frames.size(), GantryPose(record.poses.front()));
    for (std::size_t view = 0; view < frames.size(); ++view) {
        record.poses[view].gantry_deg = frames[view].gantry_deg.value_or(0);
    }
    const Frame& first = frames.front();
    record.layout = upright_layout(
        first.size, first.pitch_mm ? *first.pitch_mm
                                   : Vector2(xml.number(xml.root(), "DetectorSizeX") / first.size.columns,
                                             xml.number(xml.root(), "DetectorSizeY") / first.size.rows));
    return with_record(std::move(stack), std::move(record));
}

}  // namespace conetrack
