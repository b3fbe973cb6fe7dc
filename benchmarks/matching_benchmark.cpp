// Times template matching from windows in host memory to peaks, and prints one JSON object.
#include <nlohmann/json.hpp>

#include "benchmarks/harness.h"
#include "core/stopwatch.h"
#include "kernels/device.h"
#include "tracking/statistics.h"

namespace conetrack {
namespace {

struct Workload {
    int frames = 400;
    int templates = 12;
    std::array<int, 2> size{54, 54};  ///< Rows and columns, like the shifts.
    std::array<int, 2> shifts{18, 9};
    DeviceOptions device;
};

std::vector<Image> random_images(int count, PanelSize size) {
    std::vector<Image> images(count);
    std::ranges::generate(images, [&] { return Image::Random(size.rows, size.columns); });
    return images;
}

nlohmann::ordered_json time_peaks(Device& device, const CorrelationSizes& sizes) {
    const std::vector<Image> windows = random_images(sizes.batch, sizes.window);
    const Stopwatch opening;
    const auto correlator = device.correlator(sizes, CorrelationForm::fastest);
    const double opening_ms = 1e3 * opening.seconds();
    correlator->set_templates(TemplateSet(random_images(sizes.templates, sizes.pattern)));
    std::vector<double> whole_ms;
    std::vector<double> kernel_ms;
    for (int repeat = 0; repeat < (sizes.batch == 1 ? 301 : 11); ++repeat) {
        const Stopwatch stopwatch;
        correlator->peaks(windows);
        whole_ms.push_back(1e3 * stopwatch.seconds());
        kernel_ms.push_back(1e3 * correlator->report().kernel_seconds);
    }
    return {{"ms", quantile(whole_ms, 0.5)},
            {"kernel_ms", quantile(kernel_ms, 0.5)},
            {"opening_ms", opening_ms},
            {"variant", correlator->report().variant}};
}

void run(const Workload& work) {
    const auto device = open_device(work.device).device;
    const PanelSize pattern{.columns = work.size[1], .rows = work.size[0]};
    const PanelSize window{.columns = pattern.columns + 2 * work.shifts[1], .rows = pattern.rows + 2 * work.shifts[0]};
    const CorrelationSizes sizes{
        .window = window, .pattern = pattern, .templates = work.templates, .batch = work.frames};
    std::cout << device->with_threads([&] { return time_peaks(*device, sizes); }) << '\n';
}

}  // namespace
}  // namespace conetrack

int main(int argc, char** argv) {
    conetrack::Workload work;
    return conetrack::run_benchmark(argc, argv, "Times normalised correlation on random images", [&](CLI::App& app) {
        app.add_option("--frames", work.frames);
        app.add_option("--templates", work.templates);
        app.add_option("--size", work.size, "A template's rows and columns")->delimiter(',');
        app.add_option("--shifts", work.shifts, "To either side, along rows and columns")->delimiter(',');
        app.add_option("--device", work.device.name);
        app.add_option("--threads", work.device.threads);
        app.callback([&] { conetrack::run(work); });
    });
}
