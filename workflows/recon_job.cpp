#include "workflows/recon_job.h"

#include <fmt/format.h>

#include <utility>

#include "core/limits.h"
#include "recon/binned_fdk.h"
#include "recon/denoise.h"
#include "recon/grid_fit.h"

namespace conetrack {

namespace {

/// Those that may have been found, and not given.
Json used_settings(const PreparedScan& prepared) {
    const ReconSettings& settled = prepared.settings;
    return {{"axis-offset", settled.input.axis_offset},   {"axis-tilt", settled.input.axis_tilt},
            {"reverse", settled.input.reverse},           {"patient-position", prepared.scan.patient_position},
            {"hardening", settled.corrections.hardening}, {"scatter", settled.corrections.scatter},
            {"glare", settled.corrections.glare},         {"scatter-width", settled.corrections.scatter_width},
            {"water", settled.hounsfield.water},          {"air-attenuation", settled.hounsfield.air_attenuation}};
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
    if (prepared.signal) {
        details["breathing"] = {{"signal", prepared.signal->description()}, {"views-of-bins", prepared.bins.views}};
    }
    return common_record(device, inputs_of(prepared.settings, scan), details);
}

FdkOptions calibrated_options(const PreparedScan& prepared) {
    FdkOptions options = fdk_options(prepared);
    options.calibration = prepared.calibration->pixels;
    return options;
}

void note_repairs(const FbpReport& report, const Scan& scan, const JobListener& listener) {
    if (report.repaired_pixels > 0) {
        listener.note(fmt::format("Filled in dead or invalid pixels from their neighbours: {:.3g} a view",
                                  static_cast<double>(report.repaired_pixels) / scan.geometry.view_count()));
    }
}

}  // namespace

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
                            .time_strength = settings.breathing.tv_time,
                            .start_from_fdk = iteration.start != "zero",
                            .non_negative = !iteration.allow_negative,
                            .binned = !iteration.no_binning,
                            .fdk = fdk};
}

void check_recon_settings(const ReconSettings& settings, const JobListener& listener) {
    check_settings(settings);
    const std::string& method = settings.method.method;
    const IterationSettings& given = settings.iteration;
    const PhaseSettings& breathing = settings.breathing;
    const bool is_fdk = !iterative_options(settings, {});
    for (const auto& [name, is_unused] : {std::pair("iterations", is_fdk && given.iterations != 0),
                                          {"subsets", (is_fdk || method == "cgls") && given.subsets != 0},
                                          {"tv-strength", method != "tv" && given.tv_strength != 1},
                                          {"tv-time", method != "tv" && breathing.tv_time != 1},
                                          {"no-mkb", !is_fdk && breathing.no_mkb}}) {
        if (is_unused) {
            listener.warning(fmt::format("--{} has no effect on --method {}", name, method));
        }
    }
    if (breathing.phases == 0 && (!breathing.signal.empty() || breathing.bin_by != "phase" || breathing.no_mkb)) {
        listener.warning("--signal, --bin-by and --no-mkb have no effect without --phases");
    }
}

FdkOptions fdk_options(const PreparedScan& prepared) {
    FdkOptions options = fdk_options(prepared.settings.method);
    options.corrections = prepared.corrections;
    if (prepared.motion) {
        options.shifts_mm = prepared.motion->shifts_mm;
    }
    return options;
}

Grid recon_grid(const ReconSettings& settings, const Scan& scan) {
    constexpr double longest_side_of_phases = 256;
    Grid grid = job_grid(settings.grid, scan.orbit, scan.coverage);
    const double coarser = std::ranges::max(grid.size) / longest_side_of_phases;
    if (settings.breathing.phases == 0 || !settings.grid.size.empty() || !settings.grid.spacing.empty() ||
        coarser < 1.1) {
        return grid;
    }
    return fit_grid(scan.orbit, scan.coverage,
                    {.size = {}, .spacing_mm = coarser * grid.spacing_mm, .centre_mm = grid.centre_mm()});
}

std::vector<Volume> empty_volumes(const PreparedScan& prepared) {
    const Grid grid = recon_grid(prepared.settings, prepared.scan);
    const int count = prepared.volume_count();
    if (count > 1) {
        check_host_memory(static_cast<double>(grid.bytes()) * count,
                          fmt::format("{} phases of {}", count, describe(grid)));
    }
    std::vector<Volume> volumes;
    while (std::ssize(volumes) < count) {
        volumes.emplace_back(grid);
    }
    return volumes;
}

std::size_t held_bytes(const PreparedScan& prepared) {
    const PixelCalibration& pixels = prepared.calibration->pixels;
    const std::size_t rings = prepared.corrections.rings ? prepared.scan.geometry.panel.pixels() : 0;
    // The options and the plan each have a copy.
    return prepared.scan.stack.source->held_bytes() +
           3 * sizeof(float) * (pixels.dark.size() + pixels.offset.size() + rings);
}

std::vector<Volume> empty_volumes(const PreparedScan& prepared, Device& device) {
    const ReconSettings& settings = prepared.settings;
    const Grid grid = recon_grid(settings, prepared.scan);
    grid.validate();
    const std::size_t bytes = grid.bytes() * prepared.volume_count();
    device.hold_on_host(held_bytes(prepared) + bytes);
    if (settings.denoise > 0) {
        check_room_to_denoise(device, grid);
    }
    // On a CPU each method states its whole need, which includes this.
    if (device.info().is_gpu()) {
        device.check_host_room(1, fmt::format("holding {}", describe(grid)));
    }
    return empty_volumes(prepared);
}

ReconRecord reconstruct(const PreparedScan& prepared, Device& device, std::span<Volume> volumes,
                        const JobListener& listener, const PassObserver& observer) {
    const ReconSettings& settings = prepared.settings;
    const Scan& scan = prepared.scan;
    const FdkOptions options = calibrated_options(prepared);
    const auto finish = [&](std::span<Volume> results, const FbpReport& report, const std::vector<double>& residuals,
                            Json details) {
        if (settings.denoise > 0) {
            for (Volume& result : results) {
                details["noise"] = denoise(device, result, result, {.strength = settings.denoise}, listener.progress);
            }
        }
        return ReconRecord{report, residuals, record_of(prepared, device, std::move(details), report.repaired_pixels)};
    };
    const auto finish_passes = [&](std::span<Volume> results, const IterativeReport& passes) {
        return finish(results, {.variant = settings.method.method, .repaired_pixels = passes.repaired_pixels},
                      passes.residuals,
                      {{"iterations", passes.residuals.size()},
                       {"subsets", passes.subsets},
                       {"tv-weight", passes.tv_weight},
                       {"solved-size", passes.solved_size},
                       {"residuals", passes.residuals}});
    };
    const auto observe = [&](const IterativeReport& so_far, const std::function<void(VolumeSink&)>& write_estimate) {
        if (observer) {
            observer([&](std::span<Volume> estimate) {
                write_estimate(estimate.front());
                return finish_passes(estimate, so_far);
            });
        }
    };
    const auto compute = [&] {
        const ProjectionSource& source = *scan.stack.source;
        Volume& volume = volumes.front();
        if (const auto iterative = iterative_options(settings, options)) {
            const IterativeReport passes =
                prepared.signal ? reconstruct_phases_iteratively(device, scan.geometry, source, prepared.bins, volumes,
                                                                 *iterative, listener.progress)
                                : reconstruct_iteratively(device, scan.geometry, source, volume.grid(), volume,
                                                          *iterative, listener.progress, observe);
            listener.note(fmt::format("{} iterations of {} left a residual of {:.3g}%", passes.residuals.size(),
                                      settings.method.method, 100 * passes.residuals.back()));
            return finish_passes(volumes, passes);
        }
        const FbpReport report =
            prepared.signal ? binned_fdk(device, scan.geometry, source, prepared.bins, volumes,
                                         {.mckinnon_bates = !settings.breathing.no_mkb,
                                          .binned = !settings.iteration.no_binning,
                                          .fdk = options},
                                         listener.progress)
                            : fdk(device, scan.geometry, source, volume.grid(), volume, options, listener.progress);
        return finish(volumes, report, {}, {{"kernel", report.variant}});
    };
    ReconRecord record = compute();
    note_repairs(record.report, scan, listener);
    return record;
}

bool works_in_slabs(const ReconSettings& settings) {
    return !iterative_options(settings, {}) && settings.breathing.phases == 0 && settings.denoise == 0;
}

ReconRecord reconstruct_share(const PreparedScan& prepared, Device& device, VolumeSink& sink, Share share,
                              const JobListener& listener) {
    const Scan& scan = prepared.scan;
    FdkOptions options = calibrated_options(prepared);
    options.share = share;
    const FbpReport report = fdk(device, scan.geometry, *scan.stack.source, recon_grid(prepared.settings, scan), sink,
                                 options, listener.progress);
    note_repairs(report, scan, listener);
    const Json details{{"kernel", report.variant}, {"slabs", report.slabs}, {"ranks", share.count}};
    return {report, {}, record_of(prepared, device, details, report.repaired_pixels)};
}

}  // namespace conetrack
