#include <fmt/format.h>

#include <cmath>

#include "core/error.h"
#include "core/limits.h"
#include "datasets/file_names.h"
#include "datasets/ini_file.h"
#include "datasets/scanners/readers.h"

namespace conetrack {

namespace fs = std::filesystem;

ScannerRecord describe_skyscan(const fs::path& log) {
    const IniSection ini(log, "Acquisition");
    if (const std::string path = lower_case(ini.text("Scanning Trajectory"));
        !path.empty() && !path.starts_with("round")) {
        throw FileError(log, fmt::format("has the trajectory '{:.20}'; FDK needs a round one", path));
    }
    const auto count = [&](const char* key, int most) { return count_in(log, key, ini.number(key), most); };
    const PanelSize size{.columns = count("Number Of Columns", max_panel_side),
                         .rows = count("Number Of Rows", max_panel_side)};
    const double to_axis_mm = ini.number("Object to Source (mm)");
    const double to_panel_mm = ini.number("Camera to Source (mm)");
    // On some models the camera's own pixel size does not give the voxel size that the vendor reports.
    const double pitch_mm = ini.number("Image Pixel Size (um)") / 1000 * to_panel_mm / to_axis_mm;
    const double middle_row = size.rows / 2.0;
    const GantryPose first{
        .source_to_axis_mm = to_axis_mm,
        .source_to_panel_mm = to_panel_mm,
        .panel_offset_y_mm = (ini.number("Optical Axis (line)", middle_row) - middle_row) * pitch_mm};
    ScannerRecord record{
        .format = "Bruker SkyScan (log)",
        .descriptions = {log},
        .poses = circular_orbit(first, count("Number Of Files", max_views), ini.number("Rotation Step (deg)")),
        .layout = PanelLayout::centred(size, pitch_mm),
        .axis_is_known = false,
        .assumptions = {"z: points down, towards the last row", "Optical Axis: counted from the last row"}};
    if (const double level = ini.number("Reference Intensity", std::exp2(ini.number("Depth (bits)", 16)));
        level > 0 && level < 1e12) {
        record.usual_air_level = level;
    }
    return record;
}

ImageStack read_skyscan(const fs::path& log) {
    return with_numbered_images(log.parent_path(), IniSection(log, "Acquisition").text("Filename Prefix"),
                                describe_skyscan(log));
}

}  // namespace conetrack
