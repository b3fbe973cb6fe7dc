// Times motion fields from 16-bit frames in host memory to validated vectors, and prints one JSON object.
#include <nlohmann/json.hpp>

#include "benchmarks/harness.h"
#include "core/stopwatch.h"
#include "tracking/flow.h"
#include "tracking/image_ops.h"
#include "tracking/statistics.h"

namespace conetrack {
namespace {

struct Workload {
    std::array<int, 2> size{1280, 1024};
    int pairs = 1;
    FlowOptions options;
    DeviceOptions device;
};

/// Speckles that drift. No frame is in two pairs.
void run(const Workload& work) {
    const PanelSize size{.columns = work.size[0], .rows = work.size[1]};
    const Image speckles = 2000 + 2000 * blurred(Image::Random(size.rows, size.columns), 0.8);
    std::vector<std::uint16_t> pixels;
    std::vector<FramePair> pairs;
    for (int pair = 0; pair < work.pairs; ++pair) {
        for (const Vector2& corner : {Vector2(pair % 9, 0), Vector2(pair % 9 + 3.3, -1.6)}) {
            const Image frame = sampled_block(speckles, corner, size);
            pixels.insert(pixels.end(), frame.data(), frame.data() + frame.size());
        }
        pairs.push_back({2 * pair, 2 * pair + 1});
    }
    const ArraySource frames(size, std::span<const std::uint16_t>(pixels));
    const auto device = open_device(work.device).device;
    std::vector<double> times_ms;
    double long_px = 0;
    for (int repeat = 0; repeat < 8; ++repeat) {
        const Stopwatch stopwatch;
        measure_flow(*device, frames, pairs, work.options,
                     [&](int, auto fields) { long_px = fields[0].long_vector_px(); });
        times_ms.push_back(1e3 * stopwatch.seconds() / work.pairs);
    }
    std::cout << nlohmann::ordered_json{{"ms", quantile({times_ms.begin() + 1, times_ms.end()}, 0.5)},
                                        {"first_ms", times_ms.front()},
                                        {"long_px", long_px}}
              << '\n';
}

}  // namespace
}  // namespace conetrack

int main(int argc, char** argv) {
    conetrack::Workload work;
    return conetrack::run_benchmark(argc, argv, "Times a pair's motion field", [&](CLI::App& app) {
        app.add_option("--size", work.size, "Columns and rows")->delimiter(',');
        app.add_option("--pairs", work.pairs)->check(CLI::PositiveNumber);
        app.add_option("--window", work.options.window);
        app.add_option("--step", work.options.step);
        app.add_option("--search", work.options.search);
        app.add_option("--passes", work.options.passes);
        app.add_option("--device", work.device.name);
        app.add_option("--threads", work.device.threads);
        app.callback([&] { conetrack::run(work); });
    });
}
