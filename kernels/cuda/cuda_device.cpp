#include "kernels/cuda/cuda_device.h"

#include <fmt/format.h>

#include <algorithm>

#include "kernels/correlation/cuda_correlator.h"
#include "kernels/correlation/cuda_window_matcher.h"
#include "kernels/fbp/cuda_fbp.h"
#include "kernels/projection/cpu_projector.h"
#include "kernels/projection/cuda_adjoint.h"
#include "kernels/projection/cuda_projector.h"
#include "kernels/slices/cuda_resident_scan.h"
#include "kernels/workspace/cuda_workspace.h"

namespace conetrack {
namespace {

std::filesystem::path subfolder(const DeviceOptions& options, const char* name) {
    return options.cache_folder.empty() ? options.cache_folder : options.cache_folder / name;
}

}  // namespace

CudaDevice::CudaDevice(const Driver& driver, int index, const DeviceOptions& options)
    : Device(fastest_simd_target(), options),
      index_(index),
      gpu_(driver, index, subfolder(options, "kernels"), options.specialise),
      tuning_(subfolder(options, "tuning"), gpu_.properties().model) {}

DeviceInfo CudaDevice::info() const {
    const GpuProperties& gpu = gpu_.properties();
    return {
        .name = fmt::format("cuda:{}", index_),
        .description = fmt::format("{}, sm_{}, {:.0f} GiB, {} tuned configurations", gpu.model, gpu.architecture,
                                   static_cast<double>(gpu_.total_bytes()) / (1U << 30U), tuning_.winners().size())};
}

std::size_t CudaDevice::memory_budget() {
    // The rest is for cuFFT, the kernels' code and other programs on the same card.
    const std::size_t available = gpu_.available_bytes() / 8 * 7;
    return memory_limit_bytes() != 0 ? std::min(memory_limit_bytes(), available) : available;
}

void CudaDevice::hold_on_host(std::size_t bytes) {
    Device::hold_on_host(bytes);
    gpu_.limit_staging(host_budget() / 2);
}

Pace CudaDevice::pace() const {
    const int multiprocessors = gpu_.properties().multiprocessors;
    return {.filtered_pixels = 1.3e6 * multiprocessors, .slice_samples = 5e6 * multiprocessors};
}

FbpReport CudaDevice::filtered_backprojection(const FbpPlan& plan, const ProjectionSource& source, VolumeSink& sink,
                                              const Progress& progress) {
    return with_threads([&] { return run_cuda_fbp(gpu_, tuning_, memory_budget(), plan, source, sink, progress); });
}

std::vector<TuningResult> CudaDevice::tune(const FbpPlan& plan, const Progress& progress) {
    auto results = with_threads([&] { return tune_cuda_fbp(gpu_, tuning_, memory_budget(), plan, progress); });
    for (const TuningResult& result : results) {
        tuning_.store(result);
    }
    return results;
}

std::unique_ptr<ResidentScan> CudaDevice::keep(const ProjectionSource& line_integrals, const Progress& progress) {
    return with_threads([&] { return keep_on_gpu(gpu_, tuning_, line_integrals, progress); });
}

ProjectionReport CudaDevice::project(const VolumeSource& volume, const ScanGeometry& geometry, VolumeSink& stack,
                                     const Progress& progress) {
    const ProjectionPlan plan(volume.grid(), geometry);
    return with_threads([&] {
        return plan.gpu_bytes() <= memory_budget() ? project_on_gpu(gpu_, tuning_, plan, volume, stack, progress)
                                                   : project_on_cpu(host_target(), volume, geometry, stack, progress);
    });
}

ProjectionReport CudaDevice::backproject(const ProjectionSource& views, const ScanGeometry& geometry, const Grid& grid,
                                         VolumeSink& sink, const Progress& progress) {
    const ProjectionPlan plan(grid, geometry);
    return with_threads([&] {
        const std::size_t budget = memory_budget();
        return plan.gpu_bytes() <= budget ? backproject_on_gpu(gpu_, budget, plan, views, sink, progress)
                                          : backproject_on_cpu(host_target(), views, geometry, grid, sink, progress);
    });
}

std::vector<TuningResult> CudaDevice::tune_projection(const Grid& grid, const ScanGeometry& geometry,
                                                      const Progress& progress) {
    const ProjectionPlan plan(grid, geometry);
    if (plan.gpu_bytes() > memory_budget()) {
        return {};
    }
    const TuningResult result = with_threads([&] { return tune_gpu_projection(gpu_, plan, progress); });
    tuning_.store(result);
    return {result};
}

std::unique_ptr<Workspace> CudaDevice::workspace() {
    return make_cuda_workspace(gpu_, tuning_, memory_budget());
}

std::unique_ptr<Correlator> CudaDevice::correlator(const CorrelationSizes& sizes, CorrelationForm form) {
    sizes.validate();
    return with_threads([&] { return make_cuda_correlator(gpu_, tuning_, memory_budget(), sizes, form); });
}

std::unique_ptr<WindowMatcher> CudaDevice::window_matcher(const MatchPlan& plan) {
    plan.validate();
    return with_threads([&] { return make_cuda_window_matcher(gpu_, plan); });
}

}  // namespace conetrack
