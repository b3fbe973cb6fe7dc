#include "kernels/device.h"

#include <fmt/format.h>
#include <oneapi/tbb/info.h>

#include <algorithm>
#include <cstdlib>
#include <regex>

#include "kernels/correlation/cpu_correlator.h"
#include "kernels/cpu/cpu_device.h"
#include "kernels/cuda/cuda_device.h"

namespace conetrack {
namespace {

std::filesystem::path path_from_environment(const char* variable) {
    const char* value = std::getenv(variable);  // NOLINT(concurrency-mt-unsafe): nothing here sets variables.
    return value != nullptr ? value : "";
}

std::unique_ptr<Device> open_first_gpu(const DeviceOptions& options) {
    const Driver driver;
    for (int index = 0;; ++index) {
        try {
            return std::make_unique<CudaDevice>(driver, index, options);
        } catch (const DeviceError&) {
            if (index + 1 >= driver.device_count()) {
                throw;
            }
        }
    }
}

std::unique_ptr<Device> open_cpu(const std::string& target_name, const DeviceOptions& options) {
    for (const SimdTarget target : supported_simd_targets()) {
        if (target_name.empty() || target_name == name_of(target)) {
            return std::make_unique<CpuDevice>(target, options);
        }
    }
    throw DeviceError(fmt::format("this processor does not have {}", target_name));
}

}  // namespace

std::filesystem::path default_cache_folder() {
    if (auto chosen = path_from_environment("CONETRACK_CACHE"); !chosen.empty()) {
        return chosen;
    }
    if (const auto caches = path_from_environment("XDG_CACHE_HOME"); !caches.empty()) {
        return caches / "conetrack";
    }
    const auto home = path_from_environment("HOME");
    return home.empty() ? home : home / ".cache" / "conetrack";
}

Device::Device(SimdTarget host_target, int threads)
    : host_target_(host_target),
      threads_(threads > 0 ? std::min(threads, tbb::info::default_concurrency()) : tbb::info::default_concurrency()) {}

std::unique_ptr<Correlator> Device::host_correlator(const CorrelationSizes& sizes, CorrelationForm form) const {
    sizes.validate();
    return make_cpu_correlator(host_target_, sizes, form);
}

OpenedDevice open_device(const DeviceOptions& options) {
    std::smatch parts;
    if (std::regex_match(options.name, parts, std::regex("cpu(?::(avx512|avx2|baseline))?"))) {
        return {.device = open_cpu(parts[1], options), .why_no_gpu = {}};
    }
    if (std::regex_match(options.name, parts, std::regex("cuda:([0-9]{1,4})"))) {
        return {.device = std::make_unique<CudaDevice>(Driver(), std::stoi(parts[1]), options), .why_no_gpu = {}};
    }
    if (options.name != "auto" && options.name != "cuda") {
        throw SettingError(
            fmt::format("'{}' is not a device: use auto, cpu, cuda, or a name from `conetrack devices`", options.name));
    }
    try {
        return {.device = open_first_gpu(options), .why_no_gpu = {}};
    } catch (const DeviceError& error) {
        if (options.name == "cuda") {
            throw;
        }
        return {.device = open_cpu("", options), .why_no_gpu = error.what()};
    }
}

DeviceList list_devices(const DeviceOptions& options) {
    DeviceList list;
    try {
        const Driver driver;
        for (int index = 0; index < driver.device_count(); ++index) {
            try {
                list.usable.push_back(CudaDevice(driver, index, options).info());
            } catch (const DeviceError& error) {
                list.problems.emplace_back(error.what());
            }
        }
    } catch (const DeviceError& error) {
        list.problems.emplace_back(error.what());
    }
    for (const SimdTarget target : supported_simd_targets()) {
        list.usable.push_back(CpuDevice(target, options).info());
    }
    return list;
}

}  // namespace conetrack
