#include "workflows/recon_outputs.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "datasets/file_names.h"
#include "datasets/slice_picture.h"
#include "workflows/output_form.h"
#include "workflows/pixel_values.h"

namespace conetrack {

namespace fs = std::filesystem;

namespace {

fs::path without_slash(const fs::path& output) {
    if (output.has_filename() && !output.filename().string().starts_with('.')) {
        return output;
    }
    const fs::path whole = fs::absolute(output).lexically_normal();
    return whole.has_filename() ? whole : whole.parent_path();
}

void check_not_within(const fs::path& preview, const fs::path& series) {
    if (std::error_code absent; !preview.empty() && fs::equivalent(preview.parent_path() / ".", series, absent)) {
        throw SettingError(fmt::format("{}: the preview cannot go into the DICOM series' folder", preview.string()));
    }
}

}  // namespace

std::vector<fs::path> inputs_of(const ReconSettings& settings, const Scan& scan) {
    const PhaseSettings& breathing = settings.breathing;
    return with_files_of(inputs_of(settings.pixels, scan),
                         {settings.motion, breathing.phases > 0 ? breathing.signal : fs::path()});
}

bool wants_hounsfield(const ReconSettings& settings) {
    return settings.hu || names_dicom_series(settings.output);
}

void ReconOutputs::check_names(const ReconSettings& settings) {
    const PhaseSettings& breathing = settings.breathing;
    if (settings.output.empty()) {
        throw SettingError("name the volume to write, with -o");
    }
    if (!names_dicom_series(settings.output)) {
        check_volume_name(settings.output, breathing.phases);
    } else if (settings.grid.frame == "iec") {
        throw SettingError("a DICOM series is always in LPS; leave out --frame iec");
    } else if (breathing.phases > 0) {
        throw SettingError("phases are written to one 4D file, not as DICOM; use .nrrd, .nii or .mha");
    }
    if (!settings.preview.empty() && !has_ending(settings.preview, {".png"})) {
        throw SettingError(fmt::format("{}: the preview's name must end in .png", settings.preview.string()));
    }
    for (const fs::path& summary : {breathing.mean, breathing.mip}) {
        if (!summary.empty() && breathing.phases == 0) {
            throw SettingError("--mean and --mip need --phases");
        }
        if (!summary.empty()) {
            check_volume_name(summary);
        }
    }
}

ReconOutputs::ReconOutputs(ReconSettings settings, const Scan& scan)
    : settings_(std::move(settings)),
      is_dicom_(names_dicom_series(settings_.output)),
      origin_{.input = {}, .patient_position = scan.patient_position} {
    check_names(settings_);
    const fs::path volume = without_slash(settings_.output);
    const std::vector others{settings_.preview, settings_.breathing.mean, settings_.breathing.mip};
    check_outputs_apart({volume, record_file(volume), others[0], others[1], others[2]}, inputs_of(settings_, scan));
    if (is_dicom_) {
        check_not_input(volume, scan.stack.series.files.front().parent_path() / ".");
        check_series_can_replace(volume);
        check_not_within(settings_.preview, volume);
        origin_.input = settings_.anonymize ? std::nullopt : DicomHeader::read(scan.stack.series.files.front());
    }
    files_.emplace_back(volume, is_dicom_ ? PendingFile::Kind::folder : PendingFile::Kind::file);
    for (const fs::path& output : others) {
        if (!output.empty()) {
            files_.emplace_back(output);
        }
    }
}

const PendingFile* ReconOutputs::pending(const fs::path& output) const {
    const auto found = std::ranges::find(files_, output, &PendingFile::destination);
    return found != files_.end() ? &*found : nullptr;
}

Grid ReconOutputs::write(std::vector<Volume> volumes, const PhaseBins& bins, const HounsfieldScale& scale,
                         const Json& record, const Progress& progress) {
    std::vector<const VolumeSource*> sources;
    for (Volume& volume : volumes) {
        if (wants_hounsfield(settings_)) {
            to_hounsfield(volume, scale);
        }
        sources.push_back(&volume);
    }
    const auto write_summary = [&](const Volume& summary, const PendingFile& file) {
        write_volume(InOutputFrame(summary, settings_.grid, progress), file);
        write_record(file, record);
    };
    if (const PendingFile* mean = pending(settings_.breathing.mean)) {
        write_summary(mean_over_time(volumes, bins), *mean);
    }
    if (const PendingFile* maximum = pending(settings_.breathing.mip)) {
        write_summary(maximum_over(volumes), *maximum);
    }
    return write_main(sources, record, progress);
}

bool ReconOutputs::takes_slices() const {
    return !is_dicom_ && settings_.grid.frame != "iec" && PlainVolumeFile::suits(settings_.output);
}

VoxelPlace ReconOutputs::reserve(const Grid& grid) {
    const fs::path& output = files_.front().destination();
    if (takes_slices()) {
        reserved_ = plain_.emplace(grid, 1, files_.front()).place();
    } else {
        reserved_ = {
            .file = scratch_.emplace(output.parent_path() / "voxels", PendingFile::Kind::folder).path() / "lps",
            .output = output};
        reserved_.reserve(grid.bytes());
    }
    return reserved_;
}

Grid ReconOutputs::write_reserved(const Grid& grid, const Json& record, const Progress& progress) {
    const RawVolume voxels(grid, reserved_);
    return write_main({&voxels}, record, progress);
}

void ReconOutputs::write_record(const PendingFile& file, const Json& record) {
    files_.emplace_back(record_file(file.destination())).write(settings_text(settings_, record));
}

Grid ReconOutputs::write_main(const std::vector<const VolumeSource*>& volumes, const Json& record,
                              const Progress& progress) {
    if (const PendingFile* picture = pending(settings_.preview)) {
        write_slice_picture(InOutputFrame(*volumes.front(), {}, progress), *picture);
    }
    std::list<InOutputFrame> turned;
    std::vector<const VolumeSource*> sources;
    sources.reserve(volumes.size());
    for (const VolumeSource* volume : volumes) {
        sources.push_back(&turned.emplace_back(*volume, settings_.grid, progress));
    }
    const PendingFile& main = files_.front();
    write_record(main, record);
    if (plain_) {
        plain_->write_header();
    } else if (is_dicom_) {
        write_dicom_series(turned.front(), origin_, main);
        check_series_can_replace(main.destination());
    } else {
        write_volumes(sources, main);
    }
    commit_all(files_, progress);
    return turned.front().grid();
}

}  // namespace conetrack
