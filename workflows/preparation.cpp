#include "workflows/preparation.h"

#include <fmt/ranges.h>

#include <cmath>
#include <utility>

#include "recon/cupping.h"
#include "recon/rings.h"
#include "workflows/frame_table.h"
#include "workflows/pixel_values.h"

namespace conetrack {
namespace {

template <class... Settings>
std::vector<SettingValue> key_of(const Settings&... settings) {
    std::vector<SettingValue> key;
    (std::ranges::transform(list_settings(settings), std::back_inserter(key), &Setting::value), ...);
    return key;
}

/// With those that `state_geometry` does not use at their defaults.
ScanSettings stating(ScanSettings settings) {
    settings.find_axis = settings.find_axis || settings.axis_offset;
    settings.axis_offset = settings.axis_tilt = std::nullopt;
    settings.reverse = settings.flip = false;
    settings.turn = 0;
    settings.patient_position.clear();
    return settings;
}

AxisCorrection seek_axis(const ScanSettings& settings, const Scan& scan, const PixelCalibration& calibration,
                         const JobListener& listener) {
    const AxisCorrection given{.tilt_deg = settings.axis_tilt.value_or(0), .reverse = settings.reverse};
    const auto found = find_axis(scan.source->stated, *scan.stack.source, calibration, given,
                                 settings.axis_tilt && !settings.find_axis, listener.progress);
    if (!found) {
        constexpr const char* cause = "opposite views agree no better at one offset than at another";
        if (settings.find_axis) {
            throw FileError(settings.scan, fmt::format("does not show its axis: {}; give --axis-offset", cause));
        }
        listener.warning(fmt::format("the axis was not found, and is left where the geometry puts it: {}", cause));
        return given;
    }
    const auto [offset_px, tilt_deg, reverse] = found->correction;
    listener.note(fmt::format("Found the axis: --axis-offset {:g} --axis-tilt {:g}{}; the direction {}", offset_px,
                              tilt_deg, reverse ? " --reverse" : "",
                              found->direction_is_clear ? "is clear" : "cannot be told"));
    if (reverse != given.reverse) {
        listener.warning(
            "the images turn the other way than the geometry says, so the direction was reversed; if the geometry is "
            "right, the images are mirrored and so is the volume");
    }
    return found->correction;
}

Corrections seek_cupping(const CorrectionSettings& settings, const CoarseScan& coarse, const Scan& scan,
                         const Corrections& given, const JobListener& listener) {
    const bool is_truncated = coarse.is_truncated(scan.geometry);
    const CuppingUnknowns unknowns{.hardening = settings.find_hardening,
                                   .scatter = settings.find_scatter,
                                   .scatter_width = settings.find_scatter && !settings.scatter_width};
    const auto found =
        is_truncated ? std::nullopt : fit_cupping(coarse, scan.geometry, given, unknowns, listener.progress);
    if (!found) {
        listener.warning(fmt::format("hardening and scatter were not fitted, and stay as given: {}",
                                     is_truncated
                                         ? "the object reaches past the field of view, which also bends its values"
                                         : "the middle slices show no even material"));
        return given;
    }
    listener.note(fmt::format(
        "Fitted corrections: --hardening {:g} --scatter {:g} --glare {:g}{}", found->hardening, found->scatter,
        found->glare, found->scatter_width_mm ? fmt::format(" --scatter-width {:g}", *found->scatter_width_mm) : ""));
    return *found;
}

HounsfieldScale seek_water(const PreparedScan& prepared, const CoarseScan& coarse, const JobListener& listener) {
    const HounsfieldSettings& settings = prepared.settings.hounsfield;
    HounsfieldScale scale = settings.scale();
    if (settings.find_water) {
        const auto found = find_water(coarse, prepared.scan.geometry, prepared.corrections);
        if (!found) {
            throw FileError(prepared.settings.input.scan,
                            "shows no even material in its middle slices; give --water-at");
        }
        scale = *found;
    }
    const auto measure = [&](const std::vector<double>& numbers, const char* name, double& value) {
        if (const auto point = point_setting(numbers, name)) {
            try {
                value = coarse.value_at(prepared.scan.geometry, prepared.corrections,
                                        prepared.settings.grid.frame == "iec" ? lps_from_iec() * *point : *point);
            } catch (const SettingError& error) {
                throw SettingError(fmt::format("--{} {} {}", name, fmt::join(numbers, ","), error.what()));
            }
        }
        value = std::round(value * 1e7) / 1e7;
    };
    measure(settings.water_at, "water-at", scale.water);
    measure(settings.air_at, "air-at", scale.air);
    if (scale.water < water_per_mm / 20) {
        throw SettingError(fmt::format(
            "water was measured as {:g}/mm, but water must attenuate far more; point --water-at at it", scale.water));
    }
    listener.note(fmt::format("Measured water and air: --water {:g} --air-attenuation {:g}", scale.water, scale.air));
    return scale;
}

}  // namespace

bool seeks_axis(const ScanSettings& settings, const GeometrySource& source) {
    return settings.find_axis || (!settings.axis_offset && !source.axis_is_known);
}

Scan prepared_scan(ImageStack stack, const ScanSettings& settings, const JobListener& listener) {
    Preparation preparation(std::move(stack));
    Scan scan = preparation.place(settings, listener);
    if (!seeks_axis(settings, *scan.source)) {
        std::ranges::for_each(scan.coverage.warnings, listener.warning);
        return scan;
    }
    ReconSettings whole;
    whole.input = settings;
    // Either way round, opposite rays agree at the same axis.
    whole.pixels.values = scan.stack.has_integer_pixels ? "" : "line-integrals";
    return preparation.prepare(whole, listener).scan;
}

Scan Preparation::place(const ScanSettings& settings, const JobListener& listener) {
    const auto source =
        geometry_.get(key_of(stating(settings)), [&] { return state_geometry(settings, stack_, listener); });
    return place_scan(stack_, source, settings);
}

PreparedScan Preparation::prepare(const ReconSettings& settings, const JobListener& listener) {
    return host_threads(settings.compute).execute([&] {
        PreparedScan prepared{
            .settings = settings, .scan = place(settings.input, listener), .calibration = {}, .corrections = {}};
        std::shared_ptr<const MotionTrack> track;
        if (const std::filesystem::path& file = settings.motion; !file.empty()) {
            track = track_.get({file, time_written(file)},
                               [&] { return MotionTrack::read(file, prepared.scan.geometry.view_count()); });
        }
        prepared.calibration = calibration_.get(key_of(settings.pixels), [&] {
            return calibrate(settings.pixels, prepared.scan, settings.input.scan, listener);
        });
        settle_axis(prepared, listener);
        std::ranges::for_each(prepared.scan.coverage.warnings, listener.warning);
        settle_bins(prepared, listener);
        settle_corrections(prepared, listener);
        settle_water(prepared, listener);
        if (track) {
            prepared.motion = track->motion(prepared.scan.geometry, listener);
        }
        return prepared;
    });
}

void Preparation::settle_axis(PreparedScan& prepared, const JobListener& listener) {
    ScanSettings& input = prepared.settings.input;
    if (!seeks_axis(input, *prepared.scan.source)) {
        return;
    }
    const AxisCorrection axis = *axis_.get(key_of(input, prepared.settings.pixels), [&] {
        return seek_axis(input, prepared.scan, prepared.calibration->pixels, listener);
    });
    input.axis_offset = axis.offset_px;
    input.axis_tilt = axis.tilt_deg;
    input.reverse = axis.reverse;
    input.find_axis = false;
    prepared.scan = place_scan(stack_, prepared.scan.source, input);
}

void Preparation::settle_bins(PreparedScan& prepared, const JobListener& listener) {
    const ReconSettings& settings = prepared.settings;
    if (settings.breathing.phases == 0) {
        return;
    }
    if (settings.breathing.phases == 1 || !settings.motion.empty()) {
        throw SettingError("--phases takes 2 or more, and does not go with --motion");
    }
    if (const std::filesystem::path& file = settings.breathing.signal; !file.empty()) {
        prepared.signal =
            signal_.get({file, time_written(file)}, [&] { return BreathingSignal::read(file, listener); });
    } else {
        const ShroudOptions options = shroud_options(prepared.scan.geometry, prepared.calibration->pixels.take_log);
        const double micrometres = std::round(1e3 * options.pixel_mm.value_or(0));
        prepared.signal =
            signal_.get({options.has_intensities, options.transposed, options.head_is_last, micrometres}, [&] {
                return BreathingSignal::in_frames(settings.input.scan, *stack_.source, options, listener.progress);
            });
    }
    prepared.bins = prepared.signal->bins(settings.breathing, prepared.scan.coverage, listener);
}

const CoarseScan& Preparation::coarse(const PreparedScan& prepared, const JobListener& listener) {
    return *coarse_.get(key_of(prepared.settings.pixels, prepared.settings.compute), [&] {
        return CoarseScan(*stack_.source, prepared.calibration->pixels, prepared.settings.compute.threads,
                          listener.progress);
    });
}

void Preparation::settle_corrections(PreparedScan& prepared, const JobListener& listener) {
    ReconSettings& all = prepared.settings;
    CorrectionSettings& settings = all.corrections;
    const PixelCalibration& pixels = prepared.calibration->pixels;
    Corrections& corrections = prepared.corrections;
    corrections.hardening = settings.hardening;
    corrections.scatter = settings.scatter;
    corrections.glare = settings.glare;
    corrections.scatter_width_mm = settings.scatter_width;
    if (corrections.has_scatter() || settings.find_scatter) {
        corrections.beam =
            *beam_.get(key_of(all.pixels), [&] { return beam_profile(pixels, prepared.scan.geometry.panel); });
    }
    if (settings.find_hardening || settings.find_scatter) {
        corrections = *cupping_.get(key_of(all.input, all.pixels, settings), [&] {
            return seek_cupping(settings, coarse(prepared, listener), prepared.scan, corrections, listener);
        });
        settings = {.rings = settings.rings,
                    .hardening = corrections.hardening,
                    .scatter = corrections.scatter,
                    .glare = corrections.glare,
                    .scatter_width = corrections.scatter_width_mm};
    }
    if (settings.rings) {
        Key key = key_of(all.pixels);
        key.emplace_back(prepared.scan.axis_is_horizontal);
        corrections.rings = rings_.get(
            key, [&] { return find_rings(prepared.scan.geometry, *stack_.source, pixels, listener.progress); });
    }
}

void Preparation::settle_water(PreparedScan& prepared, const JobListener& listener) {
    ReconSettings& all = prepared.settings;
    HounsfieldSettings& settings = all.hounsfield;
    if (settings.find_water || !settings.water_at.empty() || !settings.air_at.empty()) {
        Key key = key_of(all.input, all.pixels, all.corrections, settings);
        key.emplace_back(all.grid.frame);
        const HounsfieldScale scale =
            *water_.get(key, [&] { return seek_water(prepared, coarse(prepared, listener), listener); });
        settings = {.water = scale.water, .air_attenuation = scale.air, .water_at = {}, .air_at = {}};
    }
    if (std::abs(settings.air_attenuation) >= settings.water / 2) {
        throw SettingError(fmt::format("water is at {:g}/mm and air at {:g}/mm, but water must attenuate far more",
                                       settings.water, settings.air_attenuation));
    }
}

}  // namespace conetrack
