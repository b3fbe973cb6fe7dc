#include "workflows/recon_job.h"

#include <fmt/format.h>

#include <future>
#include <thread>
#include <utility>

#include "core/stopwatch.h"
#include "datasets/file_names.h"
#include "datasets/slice_picture.h"
#include "datasets/volume_file.h"

namespace conetrack {

namespace fs = std::filesystem;

namespace {

void check_outputs(const ReconSettings& settings) {
    if (settings.output.empty()) {
        throw SettingError("name the volume to write, with -o");
    }
    check_volume_name(settings.output);
    if (!settings.preview.empty() && !has_ending(settings.preview, {".png"})) {
        throw SettingError(fmt::format("{}: the preview's name must end in .png", settings.preview.string()));
    }
}

DetectorResponse read_response(const PixelSettings& settings, const Scan& scan) {
    const bool implies_intensities = !settings.flat.empty() || !settings.dark.empty() || settings.air;
    if (settings.values == "line-integrals" && implies_intensities) {
        throw SettingError("--flat, --dark and --air are for intensities, not for --values line-integrals");
    }
    if (!settings.flat.empty() && settings.air) {
        throw SettingError("give --flat or --air, not both");
    }
    const auto mean = [&](const fs::path& path) {
        return path.empty() ? std::vector<float>() : read_mean_image(path, scan.geometry.panel);
    };
    return {.intensities = settings.values.empty() ? implies_intensities || scan.stack.has_integer_pixels
                                                   : settings.values == "intensities",
            .dark = mean(settings.dark),
            .flat = mean(settings.flat),
            .air_level = settings.air};
}

std::vector<fs::path> inputs_of(const ReconSettings& settings, const Scan& scan) {
    return with_files_of(scan.stack.series.files, {scan.geometry_file, settings.pixels.flat, settings.pixels.dark});
}

}  // namespace

Calibration calibrate(const ReconSettings& settings, const Scan& scan, const JobListener& listener) {
    const DetectorResponse response = read_response(settings.pixels, scan);
    const ViewSample sample(*scan.stack.source);
    if (!response.intensities && settings.pixels.values.empty() && sample.looks_like_intensities()) {
        throw FileError(settings.input.scan,
                        "has float pixels, which usually are line integrals, but its edges are bright as in "
                        "intensities; give --values intensities or --values line-integrals");
    }
    try {
        Calibration calibration = sample.calibrate(response, scan.geometry);
        if (calibration.estimated_air_level) {
            listener.note(fmt::format("No flat was given: taking air as {:.6g}, the brightest level in the images",
                                      *calibration.estimated_air_level));
        }
        return calibration;
    } catch (const SettingError& error) {
        throw FileError(settings.pixels.flat.empty() ? settings.pixels.dark : settings.pixels.flat, error.what());
    }
}

ReconRecord reconstruct(const ReconSettings& settings, const Scan& scan, Device& device, Volume& volume,
                        const JobListener& listener) {
    const Calibration calibration = device.with_threads([&] { return calibrate(settings, scan, listener); });
    FdkOptions options = fdk_options(settings.method);
    options.calibration = calibration.pixels;
    const FbpReport report =
        fdk(device, scan.geometry, *scan.stack.source, volume.grid(), volume, options, listener.progress);
    if (report.repaired_pixels > 0) {
        listener.note(fmt::format("Filled in dead or invalid pixels from their neighbours: {:.3g} a view",
                                  static_cast<double>(report.repaired_pixels) / scan.geometry.view_count()));
    }
    return {.report = report,
            .json = common_record(device, inputs_of(settings, scan),
                                  {{"kernel", report.variant},
                                   {"weighting", scan.coverage.description()},
                                   {"warnings", scan.coverage.warnings},
                                   {"estimated-air", calibration.estimated_air_level},
                                   {"dead-pixels", calibration.dead_pixels},
                                   {"repaired-pixels", report.repaired_pixels}})};
}

ReconOutputs::ReconOutputs(ReconSettings settings, const Scan& scan) : settings_(std::move(settings)) {
    check_outputs(settings_);
    for (const fs::path& input : inputs_of(settings_, scan)) {
        check_not_input(settings_.output, input);
        check_not_input(settings_.preview, input);
    }
    files_.emplace_back(settings_.output);
    if (!settings_.preview.empty()) {
        files_.emplace_back(settings_.preview);
    }
}

Volume ReconOutputs::converted(Volume volume) const {
    if (settings_.hu) {
        to_hounsfield(volume, settings_.water);
    }
    if (!settings_.preview.empty()) {
        write_slice_picture(volume, files_.back());
    }
    return in_output_frame(std::move(volume), settings_.grid);
}

void ReconOutputs::write(const Volume& converted, const ReconRecord& record, const Progress& progress) {
    files_.emplace_back(record_file(settings_.output)).write(settings_text(settings_, record.json));
    write_volume(converted, files_.front());
    commit_all(files_, progress);
}

void run_recon(const ReconSettings& settings, const JobListener& listener) {
    const Stopwatch stopwatch;
    check_settings(settings);
    check_outputs(settings);
    // A GPU takes tenths of a second to open and to close, which pass while files are read and written.
    auto opening = std::async(std::launch::async, open_device, device_options(settings.compute));
    const Scan scan = with_geometry(open_projections(settings.input, listener), settings.input, listener);
    ReconOutputs outputs(settings, scan);
    Volume volume(job_grid(settings.grid, scan.orbit, scan.coverage));

    auto device = announce(opening.get(), listener);
    listener.note(describe(scan));
    const ReconRecord record = reconstruct(settings, scan, *device, volume, listener);
    device->with_threads([&] { volume = outputs.converted(std::move(volume)); });
    const std::string device_name = device->info().name;
    const std::jthread closing([&device] { device.reset(); });
    outputs.write(volume, record, listener.progress);
    listener.note(fmt::format("Wrote {}: {}, in {:.2f} s on {}", settings.output.string(), describe(volume.grid()),
                              stopwatch.seconds(), device_name));
}

}  // namespace conetrack
