#include "workflows/recon_outputs.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "datasets/file_names.h"
#include "datasets/slice_picture.h"
#include "datasets/volume_file.h"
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
    if (settings_.hu || is_dicom_) {
        std::ranges::for_each(volumes, [&](Volume& volume) { to_hounsfield(volume, scale); });
    }
    if (const PendingFile* picture = pending(settings_.preview)) {
        write_slice_picture(volumes.front(), *picture);
    }
    for (Volume& volume : volumes) {
        volume = in_output_frame(std::move(volume), settings_.grid);
    }
    const auto write_record = [&](const PendingFile& file) {
        files_.emplace_back(record_file(file.destination())).write(settings_text(settings_, record));
    };
    if (const PendingFile* mean = pending(settings_.breathing.mean)) {
        write_volume(mean_over_time(volumes, bins), *mean);
        write_record(*mean);
    }
    if (const PendingFile* maximum = pending(settings_.breathing.mip)) {
        write_volume(maximum_over(volumes), *maximum);
        write_record(*maximum);
    }
    const PendingFile& main = files_.front();
    write_record(main);
    if (is_dicom_) {
        write_dicom_series(volumes.front(), origin_, main);
        check_series_can_replace(main.destination());
    } else {
        write_volumes(volumes, main);
    }
    commit_all(files_, progress);
    return volumes.front().grid();
}

}  // namespace conetrack
