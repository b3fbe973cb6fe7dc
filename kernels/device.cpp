#include "kernels/device.h"

#include <fmt/format.h>
#include <oneapi/tbb/info.h>

#include <algorithm>
#include <cstdlib>
#include <regex>

#include "core/memory.h"
#include "kernels/correlation/cpu_correlator.h"
#include "kernels/cpu/cpu_device.h"
#include "kernels/cuda/cuda_device.h"
#include "kernels/device_team.h"

namespace conetrack {
namespace {

std::filesystem::path path_from_environment(const char* variable) {
    const char* value = std::getenv(variable);  // NOLINT(concurrency-mt-unsafe): nothing here sets variables.
    return value != nullptr ? value : "";
}

/// Processes on one machine take its GPUs in turn.
std::vector<std::unique_ptr<Device>> open_gpus(const DeviceOptions& options, std::size_t most) {
    const Driver driver;
    const int count = std::max(driver.device_count(), 1);
    const auto [process, processes] = options.machine;
    std::vector<std::unique_ptr<Device>> gpus;
    std::string problem;
    for (int index = process % count; index < count && gpus.size() < most; index += processes) {
        try {
            gpus.push_back(std::make_unique<CudaDevice>(driver, index, options));
        } catch (const Error& error) {
            problem = error.what();
        }
    }
    if (gpus.empty()) {
        throw DeviceError(problem);
    }
    return gpus;
}

/// Workers share the host's memory and threads, and that of a GPU if they are on the same one.
std::unique_ptr<Device> open_listed(const DeviceOptions& options) {
    const std::regex comma(" *, *");
    std::vector<std::string> names(std::sregex_token_iterator(options.name.begin(), options.name.end(), comma, -1), {});
    for (std::string& name : names) {
        name = std::regex_replace(name, std::regex("^[0-9]+$"), "cuda:$&");
    }
    std::vector<std::unique_ptr<Device>> members;
    for (const std::string& name : names) {
        DeviceOptions own = options;
        own.name = name;
        own.memory_limit_bytes /= name.starts_with("cuda:") ? std::ranges::count(names, name) : 1;
        members.push_back(open_device(own).device);
    }
    return team_of(std::move(members), options);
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

Device::Device(SimdTarget host_target, const DeviceOptions& options)
    : host_target_(host_target),
      threads_(options.threads > 0 ? std::min(options.threads, tbb::info::default_concurrency())
                                   : tbb::info::default_concurrency()),
      memory_limit_bytes_(options.memory_limit_bytes),
      processes_(options.machine.count) {}

std::size_t Device::host_budget() const {
    const std::size_t free = HostMemory::read().free_bytes / processes_;
    const std::size_t allowed = memory_limit_bytes_ != 0 ? std::min(memory_limit_bytes_, free) : free;
    return allowed - std::min(allowed, held_bytes_);
}

void Device::check_host_room(double bytes, std::string_view purpose) const {
    if (bytes > static_cast<double>(host_budget())) {
        const std::size_t free = HostMemory::read().free_bytes / processes_;
        const bool is_limit = memory_limit_bytes_ != 0 && memory_limit_bytes_ < free;
        throw LimitError(fmt::format("{} needs {} of memory, but {} {}", purpose,
                                     memory_text(bytes + static_cast<double>(held_bytes_)),
                                     is_limit ? "the limit is" : "this machine can spare",
                                     memory_text(static_cast<double>(is_limit ? memory_limit_bytes_ : free))));
    }
}

std::unique_ptr<Correlator> Device::host_correlator(const CorrelationSizes& sizes, CorrelationForm form) const {
    sizes.validate();
    return make_cpu_correlator(host_target_, sizes, form);
}

OpenedDevice open_device(const DeviceOptions& options) {
    if (options.name.find(',') != std::string::npos) {
        return {.device = open_listed(options), .why_no_gpu = {}};
    }
    if (options.name == "cuda:all") {
        return {.device = team_of(open_gpus(options, SIZE_MAX), options), .why_no_gpu = {}};
    }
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
        return {.device = std::move(open_gpus(options, 1).front()), .why_no_gpu = {}};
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
            } catch (const Error& error) {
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
