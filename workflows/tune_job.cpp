#include "workflows/tune_job.h"

#include <algorithm>

#include "recon/denoise.h"
#include "recon/iterative/iterative.h"
#include "workflows/preparation.h"
#include "workflows/virtual_scanner.h"

namespace conetrack {
namespace {

struct Protocol {
    ScanGeometry geometry;
    Grid grid;
};

/// A binned and a full-resolution panel, each with a centred grid and with one a little off centre, which takes
/// the kernel that measured geometries do.
std::vector<Protocol> common_protocols() {
    std::vector<Protocol> protocols;
    for (const int binning : {2, 1}) {
        OrbitSettings orbit;
        orbit.panel = {1024 / binning, 768 / binning};
        orbit.pitch = 0.388 * binning;
        const int side = 512 / binning;
        for (const double height_mm : {0.0, 1.0}) {
            protocols.push_back({.geometry = VirtualScanner(orbit).geometry,
                                 .grid = Grid::centred({side, side, side}, Vector3::Constant(0.5 * binning),
                                                       Vector3(0, 0, height_mm))});
        }
    }
    return protocols;
}

std::vector<Protocol> protocols_for(const TuneSettings& settings, const JobListener& listener) {
    if (settings.input.scan.empty()) {
        return common_protocols();
    }
    const Scan scan = prepared_scan(open_projections(settings.input, listener), settings.input, listener);
    return {{.geometry = scan.geometry, .grid = job_grid(settings.grid, scan.orbit, scan.coverage)}};
}

}  // namespace

std::vector<TuningResult> run_tune(const TuneSettings& settings, const JobListener& listener) {
    check_settings(settings);
    const auto device = announce(open_device(device_options(settings.compute)), listener);
    std::vector<TuningResult> results;
    const FdkOptions options = fdk_options(settings.method);
    for (const auto& [geometry, grid] : protocols_for(settings, listener)) {
        FbpPlan plan = plan_fdk(geometry, grid, options);
        std::ranges::move(device->tune(plan, listener.progress), std::back_inserter(results));
        // The next scan of this protocol may have metal, and then takes float32.
        if (!options.precision && !settings.input.scan.empty()) {
            plan.precision = Precision::full;
            std::ranges::move(device->tune(plan, listener.progress), std::back_inserter(results));
        }
        if (grid.centre_mm().isZero() || !settings.input.scan.empty()) {
            std::ranges::move(device->tune_projection(grid, geometry, listener.progress), std::back_inserter(results));
            try {
                if (const auto result = tune_denoising(*device, grid, listener.progress)) {
                    results.push_back(*result);
                }
                if (settings.input.scan.empty() || settings.method.method != "fdk") {
                    std::ranges::move(tune_iterative(*device, geometry, grid, listener.progress),
                                      std::back_inserter(results));
                }
            } catch (const LimitError& error) {
                listener.note(std::string("Left out: ") + error.what());
            }
        }
    }
    return results;
}

}  // namespace conetrack
