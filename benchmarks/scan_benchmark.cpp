// Times FDK, its preview, an iterative method or forward projection from an array to an array, both in ordinary host
// memory, and prints one JSON object for each orbit.
#include <oneapi/tbb/parallel_for.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <random>

#include "benchmarks/endless_arrays.h"
#include "benchmarks/harness.h"
#include "core/buffer.h"
#include "core/memory.h"
#include "core/numbers.h"
#include "core/stopwatch.h"
#include "datasets/simulated_scan.h"
#include "recon/binned_fdk.h"
#include "recon/iterative/iterative.h"
#include "recon/preview.h"
#include "tracking/statistics.h"

namespace conetrack {
namespace {

struct Workload {
    std::array<int, 3> size{256, 256, 256};
    double spacing_mm = 1;
    int views = 360;
    std::array<int, 2> panel{512, 384};
    double pitch_mm = 0.776;
    std::vector<std::string> orbits{"ideal"};
    int repeats = 5;
    bool project = false;
    bool preview = false;
    bool tune = false;
    bool generic = false;
    bool full_precision = false;
    std::string method = "fdk";
    int iterations = 5;
    int phases = 0;
    bool no_binning = false;
    bool random = false;
    bool streamed = false;
    std::array<int, 2> share{0, 1};
    std::string memory;
    DeviceOptions device;
};

ScanGeometry geometry_of(const Workload& work, const std::string& orbit) {
    const double step_deg = (orbit == "short" ? 200.0 : 360.0) / work.views;
    auto poses = circular_orbit({.source_to_axis_mm = 1000, .source_to_panel_mm = 1500}, work.views, step_deg);
    for (GantryPose& pose : poses) {
        const double sag = std::sin(radians(pose.gantry_deg));
        if (orbit == "offsets" || orbit == "tilted" || orbit == "half-fan") {
            pose.gantry_deg += 0.3 * step_deg * std::sin(7 * pose.gantry_deg);
            pose.panel_offset_x_mm = (orbit == "half-fan" ? 0.37 * work.panel[0] * work.pitch_mm : 1) + 2 * sag;
            pose.panel_offset_y_mm = sag - 2;
        }
        if (orbit == "tilted") {
            pose.in_plane_deg = 2 + 0.3 * sag;
            pose.out_of_plane_deg = 0.5 * sag;
            pose.source_offset_x_mm = 1.5;
            pose.source_offset_y_mm = sag;
        }
    }
    return make_geometry(poses, PanelLayout::centred({.columns = work.panel[0], .rows = work.panel[1]}, work.pitch_mm));
}

/// With the noise of some 100,000 photons a pixel in air.
Buffer<float> random_views(PanelSize panel, int views) {
    Buffer<float> pixels(panel.pixels() * views);
    tbb::parallel_for(0, views, [&](int view) {
        std::minstd_rand random(view + 1);
        std::ranges::generate(pixels.span().subspan(view * panel.pixels(), panel.pixels()), [&] {
            return 2 + 0.03F * static_cast<float>(random()) / static_cast<float>(std::minstd_rand::max());
        });
    });
    return pixels;
}

/// `job` returns the time in its main kernel.
nlohmann::ordered_json time_repeats(int repeats, const std::function<double()>& job) {
    std::vector<double> whole_ms;
    std::vector<double> kernel_ms;
    for (int repeat = 0; repeat < repeats; ++repeat) {
        const Stopwatch stopwatch;
        kernel_ms.push_back(1e3 * job());
        whole_ms.push_back(1e3 * stopwatch.seconds());
    }
    return {{"ms", quantile(whole_ms, 0.5)}, {"kernel_ms", quantile(kernel_ms, 0.5)}};
}

void time_projection(const Workload& work, Device& device) {
    Volume volume(Grid::centred(work.size, Vector3::Constant(work.spacing_mm)));
    std::ranges::copy(random_views({.columns = work.size[0], .rows = work.size[1]}, work.size[2]).span(),
                      volume.values().begin());
    Volume stack({.size = {work.panel[0], work.panel[1], work.views}});
    for (const std::string& orbit : work.orbits) {
        const ScanGeometry geometry = geometry_of(work, orbit);
        if (work.tune) {
            device.tune_projection(volume.grid(), geometry, {});
        }
        const ProjectionReport first = device.project(volume, geometry, stack, {});
        auto result =
            time_repeats(work.repeats, [&] { return device.project(volume, geometry, stack, {}).kernel_seconds; });
        result.update({{"orbit", orbit}, {"variant", first.variant}});
        std::cout << result << '\n' << std::flush;
    }
}

void time_fdk(const Workload& work, Device& device) {
    const PanelSize panel{.columns = work.panel[0], .rows = work.panel[1]};
    const Buffer<float> pixels =
        random_views(panel, work.streamed ? std::min(work.views, RepeatedViews::kept) : work.views);
    const ArraySource array(panel, pixels.span());
    const RepeatedViews source(array, work.views);
    const Grid grid = Grid::centred(work.size, Vector3::Constant(work.spacing_mm));
    const auto sink = work.streamed ? std::unique_ptr<VolumeSink>(std::make_unique<RecentSlices>(grid))
                                    : std::make_unique<Volume>(grid);
    // The mask would skip the corners, which peers compute.
    const FdkOptions options{.mask = false,
                             .precision = work.full_precision ? std::optional(Precision::full) : std::nullopt,
                             .calibration = {},
                             .share = {.index = work.share[0], .count = work.share[1]}};

    for (const std::string& orbit : work.orbits) {
        const ScanGeometry geometry = geometry_of(work, orbit);
        if (work.tune) {
            device.tune(plan_fdk(geometry, grid, options), {});
        }
        const Stopwatch first_run;
        const FbpReport first = fdk(device, geometry, source, grid, *sink, options);
        const double first_seconds = first_run.seconds();
        auto result = time_repeats(
            work.repeats, [&] { return fdk(device, geometry, source, grid, *sink, options).backprojection_seconds; });
        const double updates = static_cast<double>(grid.voxels()) * work.views / work.share[1];
        result.update({{"orbit", orbit},
                       {"gups", updates / result["kernel_ms"].get<double>() / 1e6},
                       {"whole_gups", updates / result["ms"].get<double>() / 1e6},
                       {"slabs", first.slabs},
                       {"scans_read", first.scans_read},
                       {"first_ms", 1e3 * first_seconds},
                       {"compile_ms", 1e3 * first.compile_seconds},
                       {"variant", first.variant},
                       {"device", device.info().description}});
        std::cout << result << '\n' << std::flush;
    }
}

Buffer<float> phantom_views(const ScanGeometry& geometry) {
    Buffer<float> pixels(geometry.panel.pixels() * geometry.views.size());
    const SimulatedScan scan(Phantom::named("shepp-logan"), geometry);
    tbb::parallel_for(0, geometry.view_count(), [&](int view) {
        scan.read_as_float(view, pixels.span().subspan(view * geometry.panel.pixels(), geometry.panel.pixels()));
    });
    return pixels;
}

/// The size of the work depends on the object: random data stands for one that is far wider than the field of view.
void time_iterations(const Workload& work, Device& device) {
    Volume volume(Grid::centred(work.size, Vector3::Constant(work.spacing_mm)));
    const IterativeOptions options{
        .solver = static_cast<Solver>(std::ranges::find(solver_names, work.method) - solver_names.begin()),
        .iterations = work.iterations,
        .binned = !work.no_binning};
    for (const std::string& orbit : work.orbits) {
        const ScanGeometry geometry = geometry_of(work, orbit);
        const Buffer<float> pixels = work.random ? random_views(geometry.panel, work.views) : phantom_views(geometry);
        const ArraySource source(geometry.panel, pixels.span());
        nlohmann::ordered_json result{{"orbit", orbit}};
        for (const TuningResult& tuned :
             work.tune ? tune_iterative(device, geometry, volume.grid(), {}) : std::vector<TuningResult>()) {
            result[tuned.kernel] = {{"best", tuned.best},
                                    {"best_ms", 1e3 * tuned.best_seconds},
                                    {"default_ms", 1e3 * tuned.default_seconds},
                                    {"rejected", tuned.rejected}};
        }
        const auto run = [&] {
            const Stopwatch stopwatch;
            std::vector<double> seconds;
            const IterativeReport report =
                reconstruct_iteratively(device, geometry, source, volume.grid(), volume, options, {},
                                        [&](const auto&, const auto&) { seconds.push_back(stopwatch.seconds()); });
            result.update({{"iterations", seconds.size()},
                           {"residual", report.residuals.back()},
                           {"solved", report.solved_size}});
            return (seconds.back() - seconds.front()) / std::max(static_cast<double>(seconds.size()) - 1, 1.0);
        };
        const Stopwatch first_run;
        run();
        result["first_ms"] = 1e3 * first_run.seconds();
        const auto times = time_repeats(work.repeats, run);
        result.update({{"ms", times["ms"]}, {"iteration_ms", times["kernel_ms"]}});
        std::cout << result << '\n' << std::flush;
    }
}

/// Of 15 even breaths.
void time_phases(const Workload& work, Device& device) {
    std::vector<double> phases(work.views);
    for (int view = 0; view < work.views; ++view) {
        phases[view] = 15.0 * view / work.views;
    }
    const PhaseBins bins = PhaseBins::by_phase(phases, work.phases);
    std::vector<Volume> volumes;
    while (std::ssize(volumes) < work.phases) {
        volumes.emplace_back(Grid::centred(work.size, Vector3::Constant(work.spacing_mm)));
    }
    for (const std::string& orbit : work.orbits) {
        const ScanGeometry geometry = geometry_of(work, orbit);
        const Buffer<float> pixels = work.random ? random_views(geometry.panel, work.views) : phantom_views(geometry);
        const ArraySource source(geometry.panel, pixels.span());
        const auto run = [&] {
            if (work.method == "fdk") {
                binned_fdk(device, geometry, source, bins, volumes, {.binned = !work.no_binning});
            } else {
                reconstruct_phases_iteratively(device, geometry, source, bins, volumes);
            }
            return 0;
        };
        const auto first = time_repeats(1, run);
        std::cout << nlohmann::ordered_json{{"orbit", orbit},
                                            {"first_ms", first["ms"]},
                                            {"ms", time_repeats(work.repeats, run)["ms"]}}
                  << '\n'
                  << std::flush;
    }
}

/// Each request differs from the last in its cutoff, so every view is filtered again, as for a new offset or tilt.
void time_preview(const Workload& work, Device& device) {
    const PanelSize panel{.columns = work.panel[0], .rows = work.panel[1]};
    const Buffer<float> pixels = random_views(panel, work.views);
    const ArraySource source(panel, pixels.span());
    for (const std::string& orbit : work.orbits) {
        PreviewRequest request{.geometry = geometry_of(work, orbit),
                               .grid = Grid::centred(work.size, Vector3::Constant(work.spacing_mm)),
                               .options = {}};
        const Stopwatch opening;
        Preview preview(device, source, {});
        preview.reconstruct(request, Preview::Detail::draft);
        nlohmann::ordered_json result{{"orbit", orbit}, {"first_ms", 1e3 * opening.seconds()}};
        const auto time = [&](Preview::Detail detail, double cutoff_step) {
            preview.reconstruct(request, detail);
            return time_repeats(work.repeats, [&] {
                request.options.cutoff -= cutoff_step;
                return preview.reconstruct(request, detail).report.backprojection_seconds;
            });
        };
        result["draft"] = time(Preview::Detail::draft, 1e-4);
        result["full"] = time(Preview::Detail::full, 1e-4);
        result["moved"] = time(Preview::Detail::full, 0);
        request.options.corrections = {.hardening = 0.02, .scatter = 0.1};
        result["corrected"] = time(Preview::Detail::draft, 1e-4);
        result["bin"] = preview.reconstruct(request, Preview::Detail::full).thinning.bin;
        std::cout << result << '\n' << std::flush;
    }
}

void declare(CLI::App& app, Workload& work) {
    app.add_option("--size", work.size, "Voxels")->delimiter(',');
    app.add_option("--spacing", work.spacing_mm, "Voxel size in mm");
    app.add_option("--views", work.views)->check(CLI::PositiveNumber);
    app.add_option("--panel", work.panel, "Columns and rows")->delimiter(',');
    app.add_option("--pitch", work.pitch_mm, "Pixel size in mm");
    app.add_option("--orbits", work.orbits)
        ->delimiter(',')
        ->check(CLI::IsMember({"ideal", "offsets", "tilted", "short", "half-fan"}));
    app.add_option("--repeats", work.repeats)->check(CLI::PositiveNumber);
    app.add_option("--device", work.device.name);
    app.add_option("--threads", work.device.threads);
    app.add_flag("--tune", work.tune, "Tune first");
    app.add_flag("--generic", work.generic, "Pass sizes as arguments instead of compiling them in");
    app.add_flag("--full-precision", work.full_precision);
    app.add_flag("--project", work.project, "Forward projection instead of FDK");
    app.add_flag("--preview", work.preview, "Three slices instead of the volume");
    app.add_option("--method", work.method)->check(CLI::IsMember({"fdk", "cgls", "os-sart", "tv"}));
    app.add_option("--iterations", work.iterations, "0 lets the method stop itself");
    app.add_option("--phases", work.phases, "4D, by fdk with McKinnon-Bates or by tv");
    app.add_flag("--no-binning", work.no_binning);
    app.add_flag("--random", work.random, "Iterate on random data instead of a simulated head");
    app.add_flag("--streamed", work.streamed, "FDK of a scan and a volume that need not fit in memory");
    app.add_option("--share", work.share, "INDEX,COUNT: only one rank's part of FDK")->delimiter(',');
    app.add_option("--memory", work.memory, "Such as 8G");
    app.callback([&work] {
        work.device.memory_limit_bytes = work.memory.empty() ? 0 : parse_memory(work.memory);
        work.device.specialise = !work.generic;
        const auto time_3d = work.method == "fdk" ? time_fdk : time_iterations;
        const auto time_volume = work.phases > 1 ? time_phases : time_3d;
        const auto time_reconstruction = work.preview ? time_preview : time_volume;
        (work.project ? time_projection : time_reconstruction)(work, *open_device(work.device).device);
    });
}

}  // namespace
}  // namespace conetrack

int main(int argc, char** argv) {
    conetrack::Workload work;
    return conetrack::run_benchmark(argc, argv,
                                    "Times a scan of random data, with source-axis 1000 mm and source-detector 1500 mm",
                                    [&](CLI::App& app) { conetrack::declare(app, work); });
}
