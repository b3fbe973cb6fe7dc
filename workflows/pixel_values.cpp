#include "workflows/pixel_values.h"

#include <fmt/format.h>

#include <numeric>

#include "datasets/scanners/scanner_record.h"
#include "kernels/cpu/parallel.h"

namespace conetrack {

namespace fs = std::filesystem;

namespace {

bool gives_air(const PixelSettings& settings) {
    return !settings.flat.empty() || settings.air;
}

/// The settings' files, or else the scanner's.
struct CalibrationFiles {
    std::vector<AirImage> flats;
    fs::path dark;

    CalibrationFiles(const PixelSettings& settings, const ScannerRecord* scanner) : dark(settings.dark) {
        if (!settings.flat.empty()) {
            flats.push_back({.path = settings.flat});
        }
        if (scanner != nullptr && settings.values != "line-integrals") {
            flats = gives_air(settings) ? flats : scanner->flats;
            dark = dark.empty() ? scanner->dark : dark;
        }
    }
};

void add_scanner(DetectorResponse& response, const ScannerRecord& scanner, const PixelSettings& settings,
                 const JobListener& listener) {
    response.usual_air_level = scanner.usual_air_level;
    response.exposures = scanner.exposures;
    std::ranges::transform(scanner.poses, std::back_inserter(response.angles_deg), &GantryPose::gantry_deg);
    if (!gives_air(settings)) {
        response.air_level = scanner.air_level;
        if (!scanner.flat_warning.empty()) {
            listener.warning(scanner.flat_warning);
        }
    }
    // Air that comes without a reading of its own is taken to be at the mean exposure.
    if (gives_air(settings) || scanner.flats.empty()) {
        const double total = std::reduce(scanner.exposures.begin(), scanner.exposures.end());
        for (double& exposure : response.exposures) {
            exposure *= static_cast<double>(scanner.exposures.size()) / total;
        }
    }
}

DetectorResponse read_response(const PixelSettings& settings, const CalibrationFiles& files, const Scan& scan,
                               const JobListener& listener) {
    const bool implies_intensities = gives_air(settings) || !settings.dark.empty();
    if (settings.values == "line-integrals" && implies_intensities) {
        throw SettingError("--flat, --dark and --air are for intensities, not for --values line-integrals");
    }
    if (!settings.flat.empty() && settings.air) {
        throw SettingError("give --flat or --air, not both");
    }
    const PanelSize panel = scan.geometry.panel;
    DetectorResponse response{.intensities = settings.values.empty()
                                                 ? implies_intensities || scan.stack.has_integer_pixels
                                                 : settings.values == "intensities",
                              .dark = files.dark.empty() ? std::vector<float>() : read_mean_image(files.dark, panel),
                              .flats = std::vector<Flat>(files.flats.size()),
                              .air_level = settings.air};
    for_each_index(static_cast<int>(files.flats.size()), [&](int index) {
        const AirImage& air = files.flats[index];
        response.flats[index] = {
            .pixels = read_mean_image(air.path, panel), .angle_deg = air.gantry_deg, .exposure = air.exposure};
    });
    if (scan.stack.scanner && response.intensities) {
        add_scanner(response, *scan.stack.scanner, settings, listener);
    }
    return response;
}

}  // namespace

Calibration calibrate(const PixelSettings& settings, const Scan& scan, const fs::path& scan_path,
                      const JobListener& listener) {
    const CalibrationFiles files(settings, scan.stack.scanner.get());
    const DetectorResponse response = read_response(settings, files, scan, listener);
    const ViewSample sample(*scan.stack.source);
    if (!response.intensities && settings.values.empty() && sample.looks_like_intensities()) {
        throw FileError(scan_path,
                        "has float pixels, which usually are line integrals, but its edges are bright as in "
                        "intensities; give --values intensities or --values line-integrals");
    }
    try {
        Calibration calibration = sample.calibrate(response, scan.geometry);
        note_air(calibration, listener);
        return calibration;
    } catch (const SettingError& error) {
        throw FileError(files.flats.empty() ? files.dark : files.flats.front().path, error.what());
    }
}

void note_air(const Calibration& calibration, const JobListener& listener) {
    if (const auto level = calibration.estimated_air_level; level && calibration.air_was_seen) {
        listener.note(
            fmt::format("No flat was given: taking air as {:.6g}, the brightest level in the images", *level));
    } else if (level) {
        listener.warning(
            fmt::format("the images show no steady air, so its level is a guess of {:.6g} and the "
                        "volume's values may be off; give --flat or --air",
                        *level));
    }
}

std::vector<fs::path> calibration_paths(const PixelSettings& settings, const ImageStack& stack) {
    const CalibrationFiles files(settings, stack.scanner.get());
    std::vector paths{files.dark};
    std::ranges::transform(files.flats, std::back_inserter(paths), &AirImage::path);
    return paths;
}

std::vector<fs::path> inputs_of(const PixelSettings& settings, const Scan& scan) {
    std::vector paths = calibration_paths(settings, scan.stack);
    paths.insert(paths.begin(), scan.source->file);
    if (const auto& scanner = scan.stack.scanner) {
        std::ranges::remove_copy(scanner->descriptions, std::back_inserter(paths), scan.source->file);
    }
    return with_files_of(scan.stack.series.files, paths);
}

}  // namespace conetrack
