// Times the live step on simulated frames that arrive in real time, and prints one JSON object for each tracker.
#include <chrono>
#include <nlohmann/json.hpp>
#include <thread>

#include "benchmarks/harness.h"
#include "core/stopwatch.h"
#include "datasets/simulated_scan.h"
#include "kernels/cpu/parallel.h"
#include "tracking/fixed_detector.h"
#include "tracking/rotating_detector.h"
#include "tracking/statistics.h"
#include "tracking/tracker.h"

namespace conetrack {
namespace {

constexpr PanelSize panel{.columns = 1024, .rows = 768};
constexpr int frame_count = 1200;  // Enough for a box's last round of learning.
constexpr double step_s = 1 / 60.0;

ScanGeometry orbit(double arc_deg) {
    return make_geometry(
        circular_orbit({.source_to_axis_mm = 1000, .source_to_panel_mm = 1500}, frame_count, arc_deg / frame_count),
        PanelLayout::centred(panel, 0.388));
}

void time_live(const char* name, std::unique_ptr<Detector> detector, const ScanGeometry& geometry, bool in_3d,
               bool sleeps) {
    const SimulatedScan scan([](int view) { return Phantom::breathing_thorax(breathing_shift_mm(view * step_s)); },
                             geometry, 20000);
    std::vector<Image> frames(frame_count);
    for_each_index(frame_count, [&](int index) { read_image(scan, index, frames[index]); });
    LiveTracker tracker(
        std::move(detector),
        {.step_s = step_s, .latency_s = 0.3, .views = in_3d ? geometry.views : std::vector<ViewGeometry>()});
    std::vector<double> times_ms;
    double tracked = 0;
    Image arrived;
    const auto start = std::chrono::steady_clock::now();
    for (int index = 0; index < frame_count; ++index) {
        const auto due = start + std::chrono::duration<double>(index * step_s);
        while (std::chrono::steady_clock::now() < due) {
            if (sleeps) {
                std::this_thread::sleep_until(due);
            }
        }
        arrived = frames[index];  // As a frame grabber fills its buffer.
        const Stopwatch stopwatch;
        tracked += tracker.push(arrived).px ? 1.0 / frame_count : 0;
        times_ms.push_back(1e3 * stopwatch.seconds());
    }
    const nlohmann::ordered_json result{{"name", name},
                                        {"median_ms", quantile(times_ms, 0.5)},
                                        {"p99_ms", quantile(times_ms, 0.99)},
                                        {"longest_ms", quantile(times_ms, 1)},
                                        {"tracked", tracked}};
    std::cout << result << '\n' << std::flush;
}

Volume sampled(const Phantom& phantom, float scale, float offset) {
    Volume volume(Phantom::planning_grid());
    for_each_index(volume.grid().size[2], [&](int z) { phantom.sample(volume.grid(), z, volume.slice(z)); });
    std::ranges::for_each(volume.values(), [&](float& value) { value = scale * value + offset; });
    return volume;
}

void run(Device& device, bool sleeps) {
    const Box box{.corner_px = panel.centre_px() - Vector2(55.5, 55.5), .size_px = {112, 112}};
    const FixedOptions fixed{.box = box, .intensities = false, .step_s = step_s, .search_px = {}};
    time_live("box", std::make_unique<FixedDetector>(device, panel, fixed), orbit(0), false, sleeps);

    const RotatingOptions rotating{.intensities = false};
    const PlanningLayers layers = split_planning_ct(
        sampled(Phantom::breathing_thorax(Vector3::Zero()), 1000 / water_per_mm, -1000),
        sampled(Phantom::resting_target(), 1, 0), Vector3::Zero(), PlannedViews::reach_mm(rotating.search_mm));
    time_live("plan, in 3D", std::make_unique<RotatingDetector>(device, layers, orbit(360), rotating), orbit(360), true,
              sleeps);
}

}  // namespace
}  // namespace conetrack

int main(int argc, char** argv) {
    conetrack::DeviceOptions options;
    bool sleeps = false;
    return conetrack::run_benchmark(argc, argv, "Times live tracking at 60 frames a second", [&](CLI::App& app) {
        app.add_option("--device", options.name);
        app.add_flag("--sleep", sleeps, "Sleep until each frame, instead of polling for it");
        app.callback([&] { conetrack::run(*conetrack::open_device(options).device, sleeps); });
    });
}
