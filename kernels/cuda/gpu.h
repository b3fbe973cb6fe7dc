#pragma once

#include <atomic>
#include <cstddef>
#include <filesystem>
#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "kernels/cuda/fft_plan.h"
#include "kernels/cuda/stream.h"
#include "kernels/specialiser/compiler.h"
#include "kernels/specialiser/kernel_cache.h"

namespace conetrack {

/// GPU memory, with undefined content, that goes back to its Gpu with its last owner.
class DeviceBuffer {
public:
    DeviceBuffer() = default;
    explicit DeviceBuffer(std::shared_ptr<const CUdeviceptr> address) : address_(std::move(address)) {}

    [[nodiscard]] CUdeviceptr address() const { return address_ ? *address_ : 0; }

private:
    std::shared_ptr<const CUdeviceptr> address_;
};

/// One GPU's context, with the kernels, plans and memory that are kept from job to job.
/// Safe to call from several threads. It must outlive whatever it hands out.
class Gpu {
public:
    /// Throws DeviceError if there is no such GPU or it is too old.
    Gpu(Driver driver, int index, const std::filesystem::path& cache_folder, bool specialise);
    Gpu(const Gpu&) = delete;
    Gpu& operator=(const Gpu&) = delete;
    ~Gpu();

    /// Makes this the calling thread's GPU. The functions below do so themselves; streams and events do not.
    void bind() const;

    [[nodiscard]] const Driver& driver() const { return driver_; }
    [[nodiscard]] const GpuProperties& properties() const { return properties_; }
    [[nodiscard]] std::size_t total_bytes() const;
    [[nodiscard]] std::size_t available_bytes();
    [[nodiscard]] bool specialises() const { return specialise_; }

    /// From memory, else from disk, else compiled now.
    Kernel kernel(const KernelSpec& spec, const char* name);

    /// Spent so far on compiling kernels and loading them from disk, summed over threads.
    [[nodiscard]] double compile_seconds() const { return compile_seconds_; }

    std::shared_ptr<const FftPlan> fft_plan(int length, int count);

    DeviceBuffer allocate(std::size_t bytes);

    template <class T>
    DeviceBuffer upload(const std::vector<T>& values) {
        return upload_bytes(std::as_bytes(std::span(values)));
    }

    /// Page-locked host memory. The next call may free it.
    std::span<std::byte> pinned(std::size_t bytes);

private:
    DeviceBuffer upload_bytes(std::span<const std::byte> bytes);
    void free_idle_buffers();

    Driver driver_;
    CUdevice device_ = 0;
    GpuProperties properties_;
    Owned<CUcontext> context_;
    bool specialise_;
    Compiler compiler_;
    KernelCache cache_;
    std::atomic<double> compile_seconds_ = 0;

    std::mutex mutex_;
    std::map<std::string, Owned<CUmodule>> modules_;
    std::shared_ptr<const FftPlan> last_fft_plan_;
    std::multimap<std::size_t, CUdeviceptr> idle_buffers_;
    std::shared_ptr<void> pinned_;
    std::size_t pinned_bytes_ = 0;
};

}  // namespace conetrack
