#include "kernels/cuda/cuda_device.h"

#include <fmt/format.h>

#include <algorithm>

#include "kernels/fbp/cuda_fbp.h"

namespace conetrack {
namespace {

std::filesystem::path subfolder(const DeviceOptions& options, const char* name) {
    return options.cache_folder.empty() ? options.cache_folder : options.cache_folder / name;
}

}  // namespace

CudaDevice::CudaDevice(const Driver& driver, int index, const DeviceOptions& options)
    : Device(supported_simd_targets().front(), options.threads),
      index_(index),
      memory_limit_bytes_(options.memory_limit_bytes),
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
    return memory_limit_bytes_ != 0 ? std::min(memory_limit_bytes_, available) : available;
}

FbpReport CudaDevice::filtered_backprojection(const FbpPlan& plan, const ProjectionSource& source, VolumeSink& sink,
                                              const Progress& progress) {
    return with_threads([&] { return run_cuda_fbp(gpu_, tuning_, memory_budget(), plan, source, sink, progress); });
}

std::vector<TuningResult> CudaDevice::tune(const FbpPlan& plan, const Progress& progress) {
    auto results = with_threads([&] { return tune_cuda_fbp(gpu_, memory_budget(), plan, progress); });
    for (const TuningResult& result : results) {
        tuning_.store(result);
    }
    return results;
}

}  // namespace conetrack
