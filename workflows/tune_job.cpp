#include "workflows/tune_job.h"

#include <algorithm>

#include "workflows/scan.h"
#include "workflows/virtual_scanner.h"

namespace conetrack {
namespace {

/// A binned and a full-resolution panel, each with a centred grid and with one a little off centre, which takes
/// the kernel that measured geometries do.
std::vector<FbpPlan> common_plans(const FdkOptions& options) {
    std::vector<FbpPlan> plans;
    for (const int binning : {2, 1}) {
        OrbitSettings protocol;
        protocol.panel = {1024 / binning, 768 / binning};
        protocol.pitch = 0.388 * binning;
        const int side = 512 / binning;
        for (const double height_mm : {0.0, 1.0}) {
            const Grid grid =
                Grid::centred({side, side, side}, Vector3::Constant(0.5 * binning), Vector3(0, 0, height_mm));
            plans.push_back(plan_fdk(VirtualScanner(protocol).geometry, grid, options));
        }
    }
    return plans;
}

std::vector<FbpPlan> plans_for(const TuneSettings& settings, const JobListener& listener) {
    const FdkOptions options = fdk_options(settings.method);
    if (settings.input.scan.empty()) {
        return common_plans(options);
    }
    const Scan scan = with_geometry(open_projections(settings.input, listener), settings.input, listener);
    return {plan_fdk(scan.geometry, job_grid(settings.grid, scan.orbit, scan.coverage), options)};
}

}  // namespace

std::vector<TuningResult> run_tune(const TuneSettings& settings, const JobListener& listener) {
    check_settings(settings);
    const auto device = announce(open_device(device_options(settings.compute)), listener);
    std::vector<TuningResult> results;
    for (const FbpPlan& plan : plans_for(settings, listener)) {
        std::ranges::move(device->tune(plan, listener.progress), std::back_inserter(results));
    }
    return results;
}

}  // namespace conetrack
