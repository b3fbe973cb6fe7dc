// Times template matching and the live step on the CPU, and prints one JSON object.
#include <oneapi/tbb/parallel_for.h>

#include <iostream>
#include <nlohmann/json.hpp>

#include "core/stopwatch.h"
#include "datasets/simulated_scan.h"
#include "tracking/fixed_detector.h"
#include "tracking/rotating_detector.h"
#include "tracking/statistics.h"
#include "tracking/tracker.h"

namespace conetrack {
namespace {

using Json = nlohmann::ordered_json;

constexpr PanelSize panel{.columns = 1024, .rows = 768};
constexpr int frame_count = 600;
constexpr double step_s = 1 / 15.0;

/// Sizes and shifts are as (rows, columns).
Json time_matching(const Device& device, const char* name, int count, std::array<int, 2> size,
                   std::array<int, 2> shifts) {
    std::vector<Image> templates(count);
    std::ranges::generate(templates, [&] { return Image::Random(size[0], size[1]); });
    const Image window = Image::Random(size[0] + 2 * shifts[0], size[1] + 2 * shifts[1]);
    Json result{{"name", name}, {"templates", count}, {"size", size}, {"shifts", shifts}};
    for (const auto& [key, form] :
         {std::pair("fastest_ms", CorrelationForm::fastest), std::pair("direct_ms", CorrelationForm::direct),
          std::pair("fft_ms", CorrelationForm::fft)}) {
        const auto correlator = device.correlator(TemplateSet(templates), size_of(window), form);
        std::vector<double> times_ms;
        for (int repeat = 0; repeat < 101; ++repeat) {
            const Stopwatch stopwatch;
            for (const Image& map : correlator->scores(window)) {
                highest_peak(map);
            }
            times_ms.push_back(1e3 * stopwatch.seconds());
        }
        result[key] = quantile(times_ms, 0.5);
    }
    return result;
}

ScanGeometry orbit(double arc_deg) {
    return make_geometry(
        circular_orbit({.source_to_axis_mm = 1000, .source_to_panel_mm = 1500}, frame_count, arc_deg / frame_count),
        PanelLayout::centred(panel, 0.388));
}

Json time_live(const char* name, std::unique_ptr<Detector> detector, const ScanGeometry& geometry, bool in_3d) {
    const SimulatedScan scan([](int view) { return Phantom::breathing_thorax(breathing_shift_mm(view * step_s)); },
                             geometry, 20000);
    LiveTracker tracker(
        std::move(detector),
        {.step_s = step_s, .latency_s = 0.3, .views = in_3d ? geometry.views : std::vector<ViewGeometry>()});
    std::vector<double> times_ms;
    double tracked = 0;
    for (int index = 0; index < frame_count; ++index) {
        const Image frame = read_image(scan, index);
        const Stopwatch stopwatch;
        tracked += tracker.push(frame).px ? 1.0 / frame_count : 0;
        times_ms.push_back(1e3 * stopwatch.seconds());
    }
    return {{"name", name},
            {"median_ms", quantile(times_ms, 0.5)},
            {"p99_ms", quantile(times_ms, 0.99)},
            {"longest_ms", quantile(times_ms, 1)},
            {"tracked", tracked}};
}

Volume sampled(const Phantom& phantom, const Grid& grid, float scale, float offset) {
    Volume volume(grid);
    tbb::parallel_for(0, grid.size[2], [&](int z) { phantom.sample(grid, z, volume.slice(z)); });
    std::ranges::for_each(volume.values(), [&](float& value) { value = scale * value + offset; });
    return volume;
}

Json run() {
    const auto device = open_device({.name = "cpu"}).device;
    const Json matching{time_matching(*device, "tiny", 12, {24, 22}, {11, 5}),
                        time_matching(*device, "mid", 12, {54, 54}, {18, 9}),
                        time_matching(*device, "large", 12, {156, 116}, {9, 4}),
                        time_matching(*device, "wide", 32, {96, 96}, {48, 48})};

    const Box box{.corner_px = panel.centre_px() - Vector2(55.5, 55.5), .size_px = {112, 112}};
    auto fixed = std::make_unique<FixedDetector>(
        *device, panel, FixedOptions{.box = box, .intensities = false, .step_s = step_s, .search_px = {}});
    const Grid grid = Grid::centred({256, 192, 100}, {1, 1, 1.5}, -Phantom::tumour().centre_mm);
    const Phantom target(
        {{.centre_mm = Vector3::Zero(), .half_axes_mm = Phantom::tumour().half_axes_mm, .added_per_mm = 1}});
    const RotatingOptions options{.intensities = false};
    const PlanningLayers layers =
        split_planning_ct(sampled(Phantom::breathing_thorax(Vector3::Zero()), grid, 1000 / water_per_mm, -1000),
                          sampled(target, grid, 1, 0), Vector3::Zero(), RotatingDetector::reach_mm(options));
    const Json live{time_live("box", std::move(fixed), orbit(0), false),
                    time_live("plan, in 3D", std::make_unique<RotatingDetector>(*device, layers, orbit(360), options),
                              orbit(360), true)};
    return {{"matching", matching}, {"live", live}};
}

}  // namespace
}  // namespace conetrack

int main() {
    try {
        std::cout << conetrack::run() << '\n';
        return 0;
    } catch (const std::exception& error) {
        std::cerr << error.what() << '\n';
        return 1;
    }
}
