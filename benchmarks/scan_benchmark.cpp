// Times FDK from an array to an array, both in ordinary host memory, and prints one JSON object for each orbit.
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
#include "recon/fdk.h"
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
    bool tune = false;
    bool generic = false;
    bool full_precision = false;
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
    app.add_flag("--streamed", work.streamed, "FDK of a scan and a volume that need not fit in memory");
    app.add_option("--share", work.share, "INDEX,COUNT: only one rank's part of FDK")->delimiter(',');
    app.add_option("--memory", work.memory, "Such as 8G");
    app.callback([&work] {
        work.device.memory_limit_bytes = work.memory.empty() ? 0 : parse_memory(work.memory);
        work.device.specialise = !work.generic;
        time_fdk(work, *open_device(work.device).device);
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
