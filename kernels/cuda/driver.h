#pragma once

#include <cuda.h>

#include <mutex>
#include <string_view>

#include "core/shared_library.h"
#include "kernels/cuda/gpu_properties.h"

namespace conetrack {

/// The functions of NVIDIA's driver that we call. Construction throws DeviceError, with the reason in a user's
/// words, if there is no driver, it is too old, or it finds no GPU.
struct Driver {
    SharedLibrary library = open_library();
    CONETRACK_SYMBOL(cuGetErrorString);
    CONETRACK_SYMBOL(cuDeviceGetCount);
    CONETRACK_SYMBOL(cuDeviceGet);
    CONETRACK_SYMBOL(cuDeviceGetName);
    CONETRACK_SYMBOL(cuDeviceGetAttribute);
    CONETRACK_SYMBOL(cuDeviceTotalMem);
    CONETRACK_SYMBOL(cuDevicePrimaryCtxRetain);
    CONETRACK_SYMBOL(cuDevicePrimaryCtxRelease);
    CONETRACK_SYMBOL(cuCtxSetCurrent);
    CONETRACK_SYMBOL(cuCtxSynchronize);
    CONETRACK_SYMBOL(cuMemGetInfo);
    CONETRACK_SYMBOL(cuMemAlloc);
    CONETRACK_SYMBOL(cuMemFree);
    CONETRACK_SYMBOL(cuMemHostAlloc);
    CONETRACK_SYMBOL(cuMemFreeHost);
    CONETRACK_SYMBOL(cuMemcpyHtoDAsync);
    CONETRACK_SYMBOL(cuMemcpyDtoHAsync);
    CONETRACK_SYMBOL(cuMemcpyAsync);
    CONETRACK_SYMBOL(cuMemsetD8Async);
    CONETRACK_SYMBOL(cuTensorMapEncodeTiled);
    CONETRACK_SYMBOL(cuModuleLoadData);
    CONETRACK_SYMBOL(cuModuleUnload);
    CONETRACK_SYMBOL(cuModuleGetFunction);
    CONETRACK_SYMBOL(cuFuncSetAttribute);
    CONETRACK_SYMBOL(cuLaunchKernel);
    CONETRACK_SYMBOL(cuStreamCreate);
    CONETRACK_SYMBOL(cuStreamDestroy);
    CONETRACK_SYMBOL(cuStreamSynchronize);
    CONETRACK_SYMBOL(cuStreamWaitEvent);
    CONETRACK_SYMBOL(cuStreamBeginCapture);
    CONETRACK_SYMBOL(cuStreamEndCapture);
    CONETRACK_SYMBOL(cuGraphInstantiateWithFlags);
    CONETRACK_SYMBOL(cuGraphLaunch);
    CONETRACK_SYMBOL(cuGraphDestroy);
    CONETRACK_SYMBOL(cuGraphExecDestroy);
    CONETRACK_SYMBOL(cuEventCreate);
    CONETRACK_SYMBOL(cuEventDestroy);
    CONETRACK_SYMBOL(cuEventRecord);
    CONETRACK_SYMBOL(cuEventSynchronize);
    CONETRACK_SYMBOL(cuEventElapsedTime);

    /// Throws DeviceError or OutOfMemory unless `result` is success. `action` reads as "could not ...".
    void check(CUresult result, std::string_view action) const;

    [[nodiscard]] int device_count() const;
    [[nodiscard]] GpuProperties properties(CUdevice device) const;

private:
    static SharedLibrary open_library();
};

/// Loading a kernel while another thread has cuFFT load its own can deadlock in the driver, so each holds this.
std::mutex& code_loading();

}  // namespace conetrack
