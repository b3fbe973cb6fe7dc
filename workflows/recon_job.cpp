#include "workflows/recon_job.h"

#include <fmt/format.h>

#include <future>
#include <thread>
#include <utility>

#include "core/stopwatch.h"
#include "datasets/file_names.h"
#include "datasets/slice_picture.h"
#include "datasets/volume_file.h"
#include "workflows/pixel_values.h"

namespace conetrack {

namespace fs = std::filesystem;

namespace {

void check_outputs(const ReconSettings& settings) {
    if (settings.output.empty()) {
        throw SettingError("name the volume to write, with -o");
    }
    if (!names_dicom_series(settings.output)) {
        check_volume_name(settings.output);
    } else if (settings.grid.frame == "iec") {
        throw SettingError("a DICOM series is always in LPS; leave out --frame iec");
    }
    if (!settings.preview.empty() && !has_ending(settings.preview, {".png"})) {
        throw SettingError(fmt::format("{}: the preview's name must end in .png", settings.preview.string()));
    }
}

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

/// Those that may have been found, and not given.
Json used_settings(const PreparedScan& prepared) {
    const ReconSettings& settled = prepared.settings;
    return {{"axis-offset", settled.input.axis_offset},   {"axis-tilt", settled.input.axis_tilt},
            {"reverse", settled.input.reverse},           {"patient-position", prepared.scan.patient_position},
            {"hardening", settled.corrections.hardening}, {"scatter", settled.corrections.scatter},
            {"glare", settled.corrections.glare},         {"scatter-width", settled.corrections.scatter_width},
            {"water", settled.hounsfield.water},          {"air-attenuation", settled.hounsfield.air_attenuation}};
}

}  // namespace

FdkOptions fdk_options(const PreparedScan& prepared) {
    FdkOptions options = fdk_options(prepared.settings.method);
    options.corrections = prepared.corrections;
    return options;
}

ReconRecord reconstruct(const PreparedScan& prepared, Device& device, Volume& volume, const JobListener& listener) {
    const ReconSettings& settings = prepared.settings;
    const Scan& scan = prepared.scan;
    const Calibration& calibration = *prepared.calibration;
    FdkOptions options = fdk_options(prepared);
    options.calibration = calibration.pixels;
    const FbpReport report =
        fdk(device, scan.geometry, *scan.stack.source, volume.grid(), volume, options, listener.progress);
    if (report.repaired_pixels > 0) {
        listener.note(fmt::format("Filled in dead or invalid pixels from their neighbours: {:.3g} a view",
                                  static_cast<double>(report.repaired_pixels) / scan.geometry.view_count()));
    }
    return {.report = report,
            .json = common_record(device, inputs_of(settings.pixels, scan),
                                  {{"kernel", report.variant},
                                   {"weighting", scan.coverage.description()},
                                   {"warnings", scan.coverage.warnings},
                                   {"assumed", assumptions_for(settings.input, scan.stack)},
                                   {"used", used_settings(prepared)},
                                   {"estimated-air", calibration.estimated_air_level},
                                   {"dead-pixels", calibration.dead_pixels},
                                   {"repaired-pixels", report.repaired_pixels}})};
}

ReconOutputs::ReconOutputs(ReconSettings settings, const Scan& scan)
    : settings_(std::move(settings)),
      is_dicom_(names_dicom_series(settings_.output)),
      origin_{.input = {}, .patient_position = scan.patient_position} {
    check_outputs(settings_);
    const fs::path volume = without_slash(settings_.output);
    for (const fs::path& input : inputs_of(settings_.pixels, scan)) {
        for (const fs::path& output : {volume, settings_.preview, record_file(volume)}) {
            check_not_input(output, input);
        }
    }
    if (is_dicom_) {
        check_not_input(volume, scan.stack.series.files.front().parent_path() / ".");
        check_series_can_replace(volume);
        check_not_within(settings_.preview, volume);
        origin_.input = settings_.anonymize ? std::nullopt : DicomHeader::read(scan.stack.series.files.front());
    }
    files_.emplace_back(volume, is_dicom_ ? PendingFile::Kind::folder : PendingFile::Kind::file);
    if (!settings_.preview.empty()) {
        files_.emplace_back(settings_.preview);
    }
}

Volume ReconOutputs::converted(Volume volume, const HounsfieldScale& scale) const {
    if (settings_.hu || is_dicom_) {
        to_hounsfield(volume, scale);
    }
    if (!settings_.preview.empty()) {
        write_slice_picture(volume, files_.back());
    }
    return in_output_frame(std::move(volume), settings_.grid);
}

void ReconOutputs::write(const Volume& converted, const ReconRecord& record, const Progress& progress) {
    const PendingFile& volume = files_.front();
    files_.emplace_back(record_file(volume.destination())).write(settings_text(settings_, record.json));
    if (is_dicom_) {
        write_dicom_series(converted, origin_, volume);
        check_series_can_replace(volume.destination());
    } else {
        write_volume(converted, volume);
    }
    commit_all(files_, progress);
}

void run_recon(const ReconSettings& settings, const JobListener& listener) {
    const Stopwatch stopwatch;
    check_settings(settings);
    check_outputs(settings);
    // A GPU takes tenths of a second to open and to close, which pass while files are read and written.
    auto opening = std::async(std::launch::async, open_device, device_options(settings.compute));
    tbb::task_arena threads = host_threads(settings.compute);
    Preparation preparation(threads.execute([&] { return open_projections(settings.input, listener); }));
    ReconOutputs outputs(settings, preparation.place(settings.input, listener));
    const PreparedScan prepared = preparation.prepare(settings, listener);
    const Scan& scan = prepared.scan;
    Volume volume(job_grid(settings.grid, scan.orbit, scan.coverage));

    auto device = announce(opening.get(), listener);
    listener.note(describe(scan));
    note_assumptions(settings.input, scan.stack, listener);
    const ReconRecord record = reconstruct(prepared, *device, volume, listener);
    const std::string device_name = device->info().name;
    const std::jthread closing([&device] { device.reset(); });
    threads.execute([&] {
        volume = outputs.converted(std::move(volume), prepared.settings.hounsfield.scale());
        outputs.write(volume, record, listener.progress);
    });
    listener.note(fmt::format("Wrote {}: {}, in {:.2f} s on {}", settings.output.string(), describe(volume.grid()),
                              stopwatch.seconds(), device_name));
}

}  // namespace conetrack
