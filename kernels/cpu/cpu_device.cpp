#include "kernels/cpu/cpu_device.h"

#include <fmt/format.h>

#include <algorithm>

#include "kernels/correlation/cpu_window_matcher.h"
#include "kernels/fbp/cpu_fbp.h"
#include "kernels/projection/cpu_projector.h"
#include "kernels/slices/cpu_resident_scan.h"
#include "kernels/workspace/cpu_workspace.h"

namespace conetrack {

CpuDevice::CpuDevice(SimdTarget target, const DeviceOptions& options) : Device(target, options) {}

std::size_t CpuDevice::memory_budget() {
    // Unless it is told otherwise, a job leaves room for other programs and for the files' cache.
    return host_budget() / (memory_limit_bytes() != 0 ? 1 : 2);
}

DeviceInfo CpuDevice::info() const {
    return {.name = fmt::format("cpu:{}", name_of(host_target())),
            .description = fmt::format("CPU, {} thread{}", thread_count(), thread_count() == 1 ? "" : "s")};
}

Pace CpuDevice::pace() const {
    const int threads = std::min(thread_count(), 8);  // Past these, memory sets the pace.
    return {.filtered_pixels = 5e6 * threads, .slice_samples = 5e6 * threads};
}

FbpReport CpuDevice::filtered_backprojection(const FbpPlan& plan, const ProjectionSource& source, VolumeSink& sink,
                                             const Progress& progress) {
    return with_threads(
        [&] { return run_cpu_fbp(host_target(), memory_budget(), held_bytes(), plan, source, sink, progress); });
}

// The CPU kernels pick their form from the geometry, tile by tile, and declare no parameters.
std::vector<TuningResult> CpuDevice::tune(const FbpPlan& /*plan*/, const Progress& /*progress*/) {
    return {};
}

std::unique_ptr<ResidentScan> CpuDevice::keep(const ProjectionSource& line_integrals, const Progress& progress) {
    return with_threads([&] { return keep_on_cpu(host_target(), line_integrals, progress); });
}

ProjectionReport CpuDevice::project(const VolumeSource& volume, const ScanGeometry& geometry, VolumeSink& stack,
                                    const Progress& progress) {
    check_host_room(cpu_projector_bytes(volume.grid()), "projection");
    return with_threads([&] { return project_on_cpu(host_target(), volume, geometry, stack, progress); });
}

ProjectionReport CpuDevice::backproject(const ProjectionSource& views, const ScanGeometry& geometry, const Grid& grid,
                                        VolumeSink& sink, const Progress& progress) {
    check_host_room(cpu_projector_bytes(grid), "backprojection");
    return with_threads([&] { return backproject_on_cpu(host_target(), views, geometry, grid, sink, progress); });
}

std::vector<TuningResult> CpuDevice::tune_projection(const Grid& /*grid*/, const ScanGeometry& /*geometry*/,
                                                     const Progress& /*progress*/) {
    return {};
}

std::unique_ptr<Workspace> CpuDevice::workspace() {
    return make_cpu_workspace(host_target(), *this);
}

std::unique_ptr<Correlator> CpuDevice::correlator(const CorrelationSizes& sizes, CorrelationForm form) {
    return host_correlator(sizes, form);
}

std::unique_ptr<WindowMatcher> CpuDevice::window_matcher(const MatchPlan& plan) {
    plan.validate();
    return make_cpu_window_matcher(host_target(), plan);
}

}  // namespace conetrack
