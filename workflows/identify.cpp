#include "workflows/identify.h"

#include <algorithm>

#include "core/numbers.h"
#include "datasets/dicom_tags.h"
#include "datasets/file_names.h"
#include "datasets/frames/frame_stack.h"
#include "datasets/geometry_rows.h"
#include "datasets/rtk_geometry.h"
#include "datasets/scanners/readers.h"
#include "datasets/scanners/scanner_files.h"
#include "datasets/video.h"
#include "datasets/volume_file.h"
#include "workflows/volume_meaning.h"

namespace conetrack {

namespace fs = std::filesystem;

namespace {

fs::path beside(const fs::path& path, std::initializer_list<std::string_view> names) {
    for (const std::string_view name : names) {
        if (fs::path file = find_file(folder_of(path), name); !file.empty()) {
            return file;
        }
    }
    return {};
}

fs::path target_beside(const fs::path& path) {
    return beside(path, {"target.mha", "target.nrrd", "target.nii", "target.nii.gz"});
}

/// Breathing brings a picture back, and a turning gantry does not until it has gone half way round.
bool comes_back(const ProjectionSource& frames) {
    constexpr int least_views = 16;
    constexpr int most_compared = 48;
    const int count = frames.shape().views;
    if (count < least_views) {
        return true;
    }
    const auto small = [&](int view) { return thumbnail(frames, view, 64); };
    const Image first = small(0);
    const auto distance = [&](int view) { return (small(view) - first).matrix().norm(); };
    std::vector<float> distances;
    for (int view = count / 8; view <= 3 * count / 8; view += divide_up(count / 4, most_compared)) {
        distances.push_back(distance(view));
    }
    const auto [nearest, farthest] = std::ranges::minmax(distances);
    return nearest <= std::max(1.3F * distance(1), 0.3F * farthest);
}

bool is_volume(const ImageStack& stack) {
    const fs::path& file = stack.series.files.front();
    if (is_recorded_volume(file)) {
        return true;
    }
    // A stack's third axis counts views, so writers leave it at 0 and 1.
    return (stack.grid && (stack.grid->origin_mm.z() != 0 || stack.grid->spacing_mm.z() != 1)) ||
           read_image(*stack.source, stack.source->shape().views / 2).minCoeff() < air_like_hu;
}

WorkKind kind_of_images(const fs::path& path) {
    const ImageStack stack = open_image_stack(path);
    if (const fs::path geometry = beside(path, {"geometry.xml"}); !geometry.empty()) {
        const std::vector<GantryPose> poses = read_rtk_geometry(geometry);
        if (std::ssize(poses) == stack.source->shape().views && !fs::exists(record_file(path))) {
            const auto [low, high] = std::ranges::minmax(poses, {}, &GantryPose::gantry_deg);
            const bool turns = high.gantry_deg - low.gantry_deg > 90;
            return turns && target_beside(path).empty() ? WorkKind::scan : WorkKind::sequence;
        }
    }
    const auto has_its_rows = [&](const fs::path& file) {
        try {
            return GeometryRows(file).views() == stack.source->shape().views;
        } catch (const FileError&) {
            return false;
        }
    };
    if (!fs::exists(record_file(path)) && std::ranges::any_of(find_geometry_files(stack.series), has_its_rows)) {
        return WorkKind::scan;
    }
    if (is_volume(stack)) {
        return WorkKind::volume;
    }
    return comes_back(*stack.source) ? WorkKind::sequence : WorkKind::scan;
}

/// A turning run that cannot be reconstructed from its headers can still be tracked.
WorkKind kind_of_dicom(const fs::path& path, const std::vector<DicomFile>& files) {
    try {
        if (target_beside(path).empty() && is_dicom_rotation(files)) {
            read_dicom_rotation(files);
            return WorkKind::scan;
        }
    } catch (const FileError&) {
        return WorkKind::sequence;
    }
    return WorkKind::sequence;
}

Work from_settings_file(const fs::path& file) {
    const std::string command = settings_command(file);
    if (command == ReconSettings::command) {
        return read_settings<ReconSettings>(file);
    }
    if (command == TrackSettings::command) {
        return read_settings<TrackSettings>(file);
    }
    if (command == DenoiseSettings::command) {
        return read_settings<DenoiseSettings>(file);
    }
    throw FileError(file, "is not the settings file of a reconstruction, a track or a denoised volume");
}

}  // namespace

Work work_on(const fs::path& path, WorkKind kind) {
    if (kind == WorkKind::volume) {
        DenoiseSettings settings;
        settings.volume = path;
        return settings;
    }
    if (kind == WorkKind::scan) {
        ReconSettings settings;
        settings.input.scan = path;
        return settings;
    }
    TrackSettings settings;
    settings.sequence = path;
    settings.geometry = beside(path, {"geometry.xml"});
    settings.ct = beside(path, {"ct.mha", "ct.nrrd", "ct.nii", "ct.nii.gz"});
    settings.target = target_beside(path);
    return settings;
}

Work identify(const fs::path& path) {
    if (std::error_code absent; !fs::exists(path, absent)) {
        throw FileError(path, "does not exist");
    }
    if (has_ending(path, {".json"})) {
        return from_settings_file(path);
    }
    if (is_scanner_path(path)) {
        return work_on(path, WorkKind::scan);
    }
    if (is_frame_file(path)) {
        return work_on(path.parent_path(), WorkKind::scan);
    }
    if (has_ending(path, {".xml", ".geom", ".vec"})) {
        if (has_ending(path, {".xml"})) {
            read_rtk_geometry(path);
        }
        ReconSettings settings;
        settings.input.scan = path.parent_path();
        settings.input.geometry = path;
        return settings;
    }
    if (is_4d_file(path)) {
        return work_on(path, WorkKind::volume);
    }
    if (is_video(path)) {
        return work_on(path, WorkKind::sequence);
    }
    if (const std::vector<DicomFile> files = dicom_files_of(path); !files.empty()) {
        const DicomHeader& header = files.front().header;
        if (header.has(tag::structures)) {
            throw FileError(path, "is a structure set; open the sequence, and then choose this as its target");
        }
        return header.text(tag::modality) == "CT" ? work_on(folder_of(path), WorkKind::volume)
                                                  : work_on(path, kind_of_dicom(path, files));
    }
    // One picture of a numbered series stands for its folder.
    if (has_ending(path, {".png", ".tif", ".tiff"}) && open_image_stack(path).source->shape().views == 1) {
        const std::vector<fs::path> series = find_image_series(path.parent_path()).files;
        if (const fs::path folder = path.parent_path();
            series.size() > 1 && std::ranges::find(series, path) != series.end()) {
            return work_on(folder, is_scanner_path(folder) ? WorkKind::scan : kind_of_images(folder));
        }
    }
    return work_on(path, kind_of_images(path));
}

}  // namespace conetrack
