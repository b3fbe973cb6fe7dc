#include "kernels/cuda/driver.h"

#include <fmt/format.h>

#include <array>

#include "core/error.h"

namespace conetrack {
namespace {

SharedLibrary find_driver() {
    try {
        return SharedLibrary("libcuda.so.1");
    } catch (const DeviceError&) {
        throw DeviceError("no NVIDIA driver is installed");
    }
}

std::string error_text(decltype(&cuGetErrorString) get_error_string, CUresult result) {
    const char* text = nullptr;
    return get_error_string(result, &text) == CUDA_SUCCESS ? text : fmt::format("error {}", static_cast<int>(result));
}

}  // namespace

SharedLibrary Driver::open_library() {
    SharedLibrary library = find_driver();
    // The version comes first: an old driver lacks some of the other functions.
    CONETRACK_SYMBOL(cuDriverGetVersion);
    int version = 0;
    if (cuDriverGetVersion(&version) == CUDA_SUCCESS && version / 1000 < CUDA_VERSION / 1000) {
        throw DeviceError(fmt::format(
            "the NVIDIA driver is too old: it supports CUDA {}.{}, and CUDA {} (driver 580 or later) is needed",
            version / 1000, version % 1000 / 10, CUDA_VERSION / 1000));
    }
    CONETRACK_SYMBOL(cuInit);
    if (const CUresult result = cuInit(0); result != CUDA_SUCCESS) {
        CONETRACK_SYMBOL(cuGetErrorString);
        throw DeviceError("the NVIDIA driver did not start: " + error_text(cuGetErrorString, result));
    }
    return library;
}

void Driver::check(CUresult result, std::string_view action) const {
    if (result == CUDA_SUCCESS) {
        return;
    }
    const std::string message = fmt::format("the GPU could not {}: {}", action, error_text(cuGetErrorString, result));
    if (result == CUDA_ERROR_OUT_OF_MEMORY) {
        throw OutOfMemory(message);
    }
    throw DeviceError(message);
}

int Driver::device_count() const {
    int count = 0;
    check(cuDeviceGetCount(&count), "be counted");
    return count;
}

GpuProperties Driver::properties(CUdevice device) const {
    const auto attribute = [&](CUdevice_attribute which) {
        int value = 0;
        check(cuDeviceGetAttribute(&value, which, device), "describe itself");
        return value;
    };
    std::array<char, 256> model{};
    check(cuDeviceGetName(model.data(), model.size(), device), "give its name");
    return {.model = model.data(),
            .architecture = 10 * attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) +
                            attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR),
            .multiprocessors = attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT),
            .threads_per_multiprocessor = attribute(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR),
            .registers_per_multiprocessor = attribute(CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR),
            .shared_bytes_per_multiprocessor = attribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR),
            .l2_bytes = attribute(CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE)};
}

std::mutex& code_loading() {
    static std::mutex mutex;
    return mutex;
}

}  // namespace conetrack
