#include "datasets/scanners/scanner_files.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <functional>
#include <utility>

#include "core/error.h"
#include "datasets/file_names.h"
#include "datasets/frames/frame_stack.h"
#include "datasets/geometry_rows.h"
#include "datasets/ini_file.h"
#include "datasets/rtk_geometry.h"
#include "datasets/scanners/readers.h"

namespace conetrack {

namespace fs = std::filesystem;

namespace {

/// As from Elekta's patient folder down to IMAGES/img_UID, with one to spare.
constexpr int deepest_folder = 3;

struct Linac {
    std::string_view frames;
    std::string_view description;
    ImageStack (*read)(const fs::path&, ImageSeries);
};

constexpr std::array linacs{Linac{".xim", "Scan.xml", read_truebeam}, Linac{".hnd", "ProjectionInfo.xml", read_obi},
                            Linac{".his", "_Frames.xml", read_xvi}};

bool describes(const Linac& linac, const fs::path& file) {
    return lower_case(file.filename()) == lower_case(std::string(linac.description));
}

bool is_skyscan_log(const fs::path& file) {
    try {
        return has_ending(file, {".log"}) && IniSection(file, "Acquisition").has("Rotation Step (deg)");
    } catch (const FileError&) {
        return false;
    }
}

bool is_walnut_geometry(const fs::path& file) {
    return lower_case(file.filename()).starts_with("scan_geom_") && has_ending(file, {".geom"}) &&
           !find_file(file.parent_path(), "di000000.tif").empty();
}

bool describes_linac_scan(const fs::path& file) {
    return std::ranges::any_of(linacs, [&](const Linac& linac) { return describes(linac, file); });
}

/// Of a scan whose images are TIFF files.
bool is_description(const fs::path& file) {
    return has_ending(file, {".xtekct"}) || is_skyscan_log(file) || is_walnut_geometry(file);
}

std::vector<fs::path> descriptions_in(const fs::path& folder) {
    std::vector<fs::path> files = list_files(folder);
    std::erase_if(files, std::not_fn(is_description));
    // The vendors' reconstructions leave copies of the description, and the walnuts come with an uncorrected one.
    std::vector<fs::path> originals = files;
    std::erase_if(originals, [](const fs::path& file) {
        return has_ending(file, {"_recon.xtekct", "_rec.log", "_original.geom"});
    });
    return originals.empty() ? files : originals;
}

ImageStack read_described(const fs::path& file) {
    if (has_ending(file, {".xtekct"})) {
        return read_nikon(file);
    }
    return has_ending(file, {".log"}) ? read_skyscan(file) : read_walnut(file);
}

bool holds_frames(const fs::path& folder) {
    return list_files(folder, {".xim", ".hnd", ".his"}).size() > 1 &&
           is_frame_file(find_image_series(folder).files.front());
}

bool holds_scan(const fs::path& folder) {
    return holds_frames(folder) || !descriptions_in(folder).empty();
}

/// The shallowest folders below this one that hold a scan.
std::vector<fs::path> scans_below(const fs::path& top) {
    std::vector<fs::path> scans;
    std::vector folders{top};
    for (int depth = 0; depth < deepest_folder && scans.empty(); ++depth) {
        for (const fs::path& folder : std::exchange(folders, {})) {
            for (const fs::path& below : list_folders(folder)) {
                if (!lower_case(below.filename()).starts_with("calibrations") &&
                    access(below.c_str(), R_OK | X_OK) == 0) {
                    (holds_scan(below) ? scans : folders).push_back(below);
                }
            }
        }
    }
    return scans;
}

fs::path the_one(const fs::path& path, const std::vector<fs::path>& scans) {
    if (scans.size() > 1) {
        throw FileError(path, fmt::format("holds {} scans; name one, such as {} or {}", scans.size(), scans[0].string(),
                                          scans[1].string()));
    }
    return scans.front();
}

/// In the folder or in the two above it.
fs::path find_above(fs::path folder, std::string_view name) {
    for (int height = 0; height < deepest_folder && access(folder.empty() ? "." : folder.c_str(), R_OK) == 0;
         ++height) {
        if (fs::path file = find_file(folder, lower_case(std::string(name))); !file.empty()) {
            return file;
        }
        folder = (folder / "..").lexically_normal();
    }
    return {};
}

ImageStack read_linac(const fs::path& folder, bool has_own_geometry) {
    ImageSeries series = find_image_series(folder);
    const Linac& linac = *std::ranges::find_if(
        linacs, [&](const Linac& each) { return has_ending(series.files.front(), {each.frames}); });
    if (const fs::path description = find_above(folder, linac.description); !description.empty()) {
        return linac.read(description, std::move(series));
    }
    if (!has_own_geometry && find_geometry_files(series).empty()) {
        throw FileError(folder, fmt::format("has {} frames, but no {} in it or above it; give --geometry and --pitch",
                                            linac.frames, linac.description));
    }
    return stack_of(std::move(series));
}

ImageStack read_dicom(const std::vector<DicomFile>& files, bool has_own_geometry) {
    return !has_own_geometry && is_dicom_rotation(files) ? read_dicom_rotation(files) : stack_of(series_of(files));
}

std::optional<ImageStack> open_folder(const fs::path& folder, bool has_own_geometry) {
    if (holds_frames(folder)) {
        return read_linac(folder, has_own_geometry);
    }
    const bool has_images = list_images(folder).size() > 1;
    if (const auto files = descriptions_in(folder); !files.empty() && !(has_own_geometry && has_images)) {
        return read_described(the_one(folder, files));
    }
    if (has_images || !list_stacks(folder).empty()) {
        return std::nullopt;
    }
    if (const std::vector<DicomFile> files = find_dicom_images(folder); !files.empty()) {
        return read_dicom(files, has_own_geometry);
    }
    const std::vector<fs::path> scans = scans_below(folder);
    return scans.empty() ? std::nullopt : open_folder(the_one(folder, scans), has_own_geometry);
}

bool holds_geometry_rows(const fs::path& file) {
    try {
        return has_ending(file, {".geom", ".vec"}) || looks_like_geometry_rows(file);
    } catch (const FileError&) {
        return false;
    }
}

}  // namespace

std::optional<ImageStack> open_scanner_files(const fs::path& path, bool has_own_geometry) {
    if (std::error_code absent; !fs::exists(path, absent)) {
        return std::nullopt;
    }
    if (folder_of(path) == path) {
        return open_folder(path, has_own_geometry);
    }
    if (is_description(path)) {
        return read_described(path);
    }
    if (describes_linac_scan(path)) {
        auto stack = open_folder(path.parent_path(), has_own_geometry);
        if (!stack) {
            throw FileError(path, "has no frames beside it or in a folder below");
        }
        return stack;
    }
    if (const std::vector<DicomFile> files = dicom_files_of(path); !files.empty()) {
        return read_dicom(files, has_own_geometry);
    }
    return std::nullopt;
}

std::optional<ScannerRecord> describe_without_images(const fs::path& file) {
    const bool is_obi = describes(linacs[1], file);
    if (!is_obi && !has_ending(file, {".xtekct"}) && !is_skyscan_log(file)) {
        return std::nullopt;
    }
    std::vector folders = list_folders(file.parent_path());
    folders.push_back(file.parent_path());
    if (std::ranges::any_of(folders, [](const fs::path& folder) { return list_images(folder).size() > 1; })) {
        return std::nullopt;
    }
    if (is_obi) {
        return describe_obi(file);
    }
    return has_ending(file, {".log"}) ? describe_skyscan(file) : describe_nikon(file);
}

bool is_scanner_path(const fs::path& path) {
    if (folder_of(path) != path) {
        return is_description(path) || describes_linac_scan(path);
    }
    return holds_scan(path) ||
           (list_images(path).size() <= 1 && list_stacks(path).empty() && !scans_below(path).empty());
}

std::vector<fs::path> find_geometry_files(const ImageSeries& series) {
    const fs::path folder = series.files.front().parent_path();
    const std::string own = lower_case(series.files.front().filename()) + ".xml";
    for (const std::string& name : {own, std::string("geometry.xml")}) {
        if (const fs::path file = find_file(folder, name); !file.empty()) {
            return {file};
        }
    }
    std::vector<fs::path> files = list_files(folder, {".xml", ".geom", ".vec", ".txt", ".csv", ".dat"});
    std::erase_if(files, [](const fs::path& file) {
        return has_ending(file, {".xml"}) ? !is_rtk_geometry(file) : !holds_geometry_rows(file);
    });
    return files;
}

}  // namespace conetrack
