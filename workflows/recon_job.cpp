#include "workflows/recon_job.h"

#include <fmt/format.h>

#include <future>
#include <thread>
#include <utility>

#include "core/stopwatch.h"
#include "datasets/file_names.h"
#include "datasets/slice_picture.h"
#include "datasets/volume_file.h"
#include "recon/denoise.h"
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

std::vector<fs::path> all_inputs(const ReconSettings& settings, const Scan& scan) {
    return with_files_of(inputs_of(settings.pixels, scan), {settings.motion});
}

Json record_of(const PreparedScan& prepared, const Device& device, Json details, std::size_t repaired_pixels) {
    const Scan& scan = prepared.scan;
    details.update({{"weighting", scan.coverage.description()},
                    {"warnings", scan.coverage.warnings},
                    {"assumed", assumptions_for(prepared.settings.input, scan.stack)},
                    {"used", used_settings(prepared)},
                    {"estimated-air", prepared.calibration->estimated_air_level},
                    {"dead-pixels", prepared.calibration->dead_pixels},
                    {"repaired-pixels", repaired_pixels}});
    if (const auto& motion = prepared.motion) {
        details["motion"] = {{"target-lps-mm", std::vector(motion->rest_mm.begin(), motion->rest_mm.end())},
                             {"rms-shift-mm", motion->rms_shift_mm()},
                             {"bridged-views", motion->bridged},
                             {"uncompensated-views", motion->unbridged}};
    }
    return common_record(device, all_inputs(prepared.settings, scan), details);
}

/// None for FDK.
std::optional<IterativeOptions> iterative_options(const ReconSettings& settings, const FdkOptions& fdk) {
    const auto* const name = std::ranges::find(solver_names, settings.method.method);
    if (name == solver_names.end()) {
        return std::nullopt;
    }
    const IterationSettings& iteration = settings.iteration;
    return IterativeOptions{.solver = static_cast<Solver>(name - solver_names.begin()),
                            .iterations = iteration.iterations,
                            .subsets = iteration.subsets,
                            .tv_strength = iteration.tv_strength,
                            .start_from_fdk = iteration.start != "zero",
                            .non_negative = !iteration.allow_negative,
                            .binned = !iteration.no_binning,
                            .fdk = fdk};
}

void warn_of_unused(const ReconSettings& settings, const JobListener& listener) {
    const std::string& method = settings.method.method;
    const IterationSettings& given = settings.iteration;
    const bool is_fdk = !iterative_options(settings, {});
    for (const auto& [name, is_unused] : {std::pair("iterations", is_fdk && given.iterations != 0),
                                          {"subsets", (is_fdk || method == "cgls") && given.subsets != 0},
                                          {"tv-strength", method != "tv" && given.tv_strength != 1}}) {
        if (is_unused) {
            listener.warning(fmt::format("--{} has no effect on --method {}", name, method));
        }
    }
}

}  // namespace

FdkOptions fdk_options(const PreparedScan& prepared) {
    FdkOptions options = fdk_options(prepared.settings.method);
    options.corrections = prepared.corrections;
    if (prepared.motion) {
        options.shifts_mm = prepared.motion->shifts_mm;
    }
    return options;
}

ReconRecord reconstruct(const PreparedScan& prepared, Device& device, Volume& volume, const JobListener& listener,
                        const PassObserver& observer) {
    const ReconSettings& settings = prepared.settings;
    const Scan& scan = prepared.scan;
    FdkOptions options = fdk_options(prepared);
    options.calibration = prepared.calibration->pixels;
    const auto finish = [&](Volume& result, const FbpReport& report, const std::vector<double>& residuals,
                            Json details) {
        if (settings.denoise > 0) {
            details["noise"] = denoise(device, result, result, {.strength = settings.denoise}, listener.progress);
        }
        return ReconRecord{report, residuals, record_of(prepared, device, std::move(details), report.repaired_pixels)};
    };
    const auto finish_passes = [&](Volume& result, const IterativeReport& passes) {
        return finish(result, {.variant = settings.method.method, .repaired_pixels = passes.repaired_pixels},
                      passes.residuals,
                      {{"iterations", passes.residuals.size()},
                       {"subsets", passes.subsets},
                       {"tv-weight", passes.tv_weight},
                       {"solved-size", passes.solved_size},
                       {"residuals", passes.residuals}});
    };
    const auto observe = [&](const IterativeReport& so_far, const std::function<void(VolumeSink&)>& write_estimate) {
        if (observer) {
            observer([&](Volume& estimate) {
                write_estimate(estimate);
                return finish_passes(estimate, so_far);
            });
        }
    };
    const auto compute = [&] {
        const ProjectionSource& source = *scan.stack.source;
        if (const auto iterative = iterative_options(settings, options)) {
            const IterativeReport passes = reconstruct_iteratively(device, scan.geometry, source, volume.grid(), volume,
                                                                   *iterative, listener.progress, observe);
            listener.note(fmt::format("{} iterations of {} left a residual of {:.3g}%", passes.residuals.size(),
                                      settings.method.method, 100 * passes.residuals.back()));
            return finish_passes(volume, passes);
        }
        const FbpReport report = fdk(device, scan.geometry, source, volume.grid(), volume, options, listener.progress);
        return finish(volume, report, {}, {{"kernel", report.variant}});
    };
    ReconRecord record = compute();
    if (record.report.repaired_pixels > 0) {
        listener.note(fmt::format("Filled in dead or invalid pixels from their neighbours: {:.3g} a view",
                                  static_cast<double>(record.report.repaired_pixels) / scan.geometry.view_count()));
    }
    return record;
}

ReconOutputs::ReconOutputs(ReconSettings settings, const Scan& scan)
    : settings_(std::move(settings)),
      is_dicom_(names_dicom_series(settings_.output)),
      origin_{.input = {}, .patient_position = scan.patient_position} {
    check_outputs(settings_);
    const fs::path volume = without_slash(settings_.output);
    for (const fs::path& input : all_inputs(settings_, scan)) {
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
    warn_of_unused(settings, listener);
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
