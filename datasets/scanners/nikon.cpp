#include <fmt/format.h>

#include <algorithm>

#include "core/error.h"
#include "core/limits.h"
#include "datasets/file_names.h"
#include "datasets/ini_file.h"
#include "datasets/scanners/readers.h"

namespace conetrack {

namespace fs = std::filesystem;

namespace {

/// The name is from Windows, where letter case does not matter and the folder may have lain anywhere.
fs::path image_folder(const IniSection& ini) {
    std::string name = ini.text("InputFolderName");
    std::ranges::replace(name, '\\', '/');
    fs::path folder = ini.path().parent_path();
    for (const fs::path& part : fs::path(name)) {
        for (const fs::path& below : list_folders(folder)) {
            if (lower_case(below.filename()) == lower_case(part)) {
                folder = below;
                break;
            }
        }
    }
    return folder;
}

}  // namespace

ScannerRecord describe_nikon(const fs::path& xtekct) {
    const IniSection ini(xtekct, "XTekCT");
    if (!ini.has("SrcToObject")) {
        throw FileError(xtekct, "has no SrcToObject in an [XTekCT] section");
    }
    if (const std::string units = lower_case(ini.text("Units")); !units.empty() && units != "mm") {
        throw FileError(xtekct, fmt::format("has lengths in '{:.20}'; only mm are supported", units));
    }
    const auto count = [&](const char* key, int most) { return count_in(xtekct, key, ini.number(key), most); };
    const PanelSize size{.columns = count("DetectorPixelsX", max_panel_side),
                         .rows = count("DetectorPixelsY", max_panel_side)};
    const Vector2 pitch_mm(ini.number("DetectorPixelSizeX"), ini.number("DetectorPixelSizeY"));
    const double to_axis_mm = ini.number("SrcToObject");
    const double to_panel_mm = ini.number("SrcToDetector");
    const double top_mm = ini.number("CentreOfRotationTop", 0);
    const double bottom_mm = ini.number("CentreOfRotationBottom", 0);
    const double stated_mm = ini.number("ObjectOffsetX", 0);
    const double axis_mm = stated_mm != 0 ? stated_mm : (top_mm + bottom_mm) / 2 * to_axis_mm / to_panel_mm;
    const GantryPose first{.source_to_axis_mm = to_axis_mm,
                           .source_to_panel_mm = to_panel_mm,
                           .gantry_deg = -ini.number("InitialAngle", 0),
                           .source_offset_x_mm = -axis_mm,
                           .panel_offset_x_mm = ini.number("DetectorOffsetX", 0) - axis_mm,
                           .panel_offset_y_mm = -ini.number("DetectorOffsetY", 0)};
    ScannerRecord record{.format = "Nikon (xtekct)",
                         .descriptions = {xtekct},
                         .poses = circular_orbit(first, count("Projections", max_views), -ini.number("AngularStep")),
                         .layout = PanelLayout::centred(size, pitch_mm.asDiagonal().toDenseMatrix()),
                         // 0 often means that nobody has looked yet, and no public source gives the signs for certain.
                         .axis_is_known = false,
                         .air_level = ini.number("WhiteLevel")};
    if (!(record.air_level > 0)) {
        throw FileError(xtekct, "WhiteLevel should be above 0");
    }
    if (const double tilt_deg = ini.number("ObjectTilt", 0); tilt_deg != 0) {
        record.warnings.push_back(
            fmt::format("ObjectTilt of {:g} degrees is not applied, as its sign is not documented", tilt_deg));
    }
    record.assumptions.emplace_back("z: points down, towards the last row");
    return record;
}

ImageStack read_nikon(const fs::path& xtekct) {
    const IniSection ini(xtekct, "XTekCT");
    return with_numbered_images(image_folder(ini), ini.text("Name") + ini.text("InputSeparator"),
                                describe_nikon(xtekct));
}

}  // namespace conetrack
