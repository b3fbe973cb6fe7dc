#include "workflows/identify.h"

#include <algorithm>

#include "core/numbers.h"
#include "datasets/dicom_header.h"
#include "datasets/dicom_tags.h"
#include "datasets/file_names.h"
#include "datasets/rtk_geometry.h"
#include "datasets/video.h"
#include "workflows/scan.h"
#include "workflows/settings_file.h"
#include "workflows/simulate_job.h"

namespace conetrack {

namespace fs = std::filesystem;

namespace {

fs::path folder_of(const fs::path& path) {
    return fs::is_directory(path) ? path : path.parent_path();
}

fs::path beside(const fs::path& path, std::initializer_list<std::string_view> names) {
    for (const fs::path& file : list_files(folder_of(path))) {
        if (std::ranges::find(names, lower_case(file.filename())) != names.end()) {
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
    const auto [panel, count, pixel_type] = frames.shape();
    if (count < least_views) {
        return true;
    }
    const auto small = [&](int view) {
        const Image image = binned_image(read_image(frames, view), divide_up(std::min(panel.columns, panel.rows), 64));
        return Image(image / image.abs().mean());
    };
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
    if (fs::exists(record_file(file)) && settings_command(record_file(file)) == ReconSettings::command) {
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
    if (is_volume(stack)) {
        return WorkKind::volume;
    }
    return comes_back(*stack.source) ? WorkKind::sequence : WorkKind::scan;
}

std::optional<DicomHeader> dicom_header_of(const fs::path& path) {
    if (!fs::is_directory(path)) {
        return DicomHeader::read(path);
    }
    const auto images = find_image_series(path).files.size() > 1 ? std::vector<DicomFile>() : find_dicom_images(path);
    return images.empty() ? std::nullopt : std::optional(images.front().header);
}

Work from_settings_file(const fs::path& file) {
    const std::string command = settings_command(file);
    if (command == ReconSettings::command) {
        return read_settings<ReconSettings>(file);
    }
    if (command == TrackSettings::command) {
        return read_settings<TrackSettings>(file);
    }
    throw FileError(file, "is not the settings file of a reconstruction or a track");
}

}  // namespace

Work work_on(const fs::path& path, WorkKind kind) {
    if (kind == WorkKind::volume) {
        return VolumeFile{path};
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
    if (has_ending(path, {".xml"})) {
        read_rtk_geometry(path);
        ReconSettings settings;
        settings.input.scan = path.parent_path();
        settings.input.geometry = path;
        return settings;
    }
    if (is_video(path)) {
        return work_on(path, WorkKind::sequence);
    }
    if (const auto header = dicom_header_of(path)) {
        if (header->has(tag::structures)) {
            throw FileError(path, "is a structure set; open the sequence, and then choose this as its target");
        }
        return header->text(tag::modality) == "CT" ? work_on(folder_of(path), WorkKind::volume)
                                                   : work_on(path, WorkKind::sequence);
    }
    // One picture of a numbered series stands for its folder.
    if (has_ending(path, {".png", ".tif", ".tiff"}) && open_image_stack(path).source->shape().views == 1) {
        const std::vector<fs::path> series = find_image_series(path.parent_path()).files;
        if (series.size() > 1 && std::ranges::find(series, path) != series.end()) {
            return work_on(path.parent_path(), kind_of_images(path.parent_path()));
        }
    }
    return work_on(path, kind_of_images(path));
}

Work sample_work(Sample sample, const JobListener& listener) {
    constexpr std::array names{"simulated-thorax", "simulated-fluoroscopy", "simulated-arc"};
    const fs::path cache = default_cache_folder();
    SimulateSettings simulation;
    simulation.output = (cache.empty() ? fs::temp_directory_path() / "conetrack" : cache) / "samples" /
                        names.at(static_cast<std::size_t>(sample));
    simulation.photons = 100000;
    if (sample != Sample::scan) {
        simulation.breathing = true;
        simulation.orbit.panel = {256, 256};
        simulation.orbit.arc = sample == Sample::fixed_sequence ? 0 : 360;
    }
    const fs::path images = simulation.output / "projections.mha";
    if (!fs::exists(simulation.output / "simulation.json") || !fs::exists(images)) {
        run_simulate(simulation, listener);
    }
    Work work = work_on(images, sample == Sample::scan ? WorkKind::scan : WorkKind::sequence);
    if (auto* scan = std::get_if<ReconSettings>(&work)) {
        scan->grid.size = {256, 256, 192};
        scan->grid.spacing = {1};
        scan->hu = true;
    } else if (auto* sequence = std::get_if<TrackSettings>(&work)) {
        sequence->fps = simulation.fps;
        if (sample == Sample::fixed_sequence) {
            sequence->ct = sequence->target = fs::path();
            sequence->magnification = simulation.orbit.sdd / simulation.orbit.sad;
        } else {
            sequence->isocenter = {0, 0, 0};
        }
    }
    return work;
}

}  // namespace conetrack
