#pragma once

#include <algorithm>
#include <bit>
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

/// Page-locked host memory, which kernels can also reach.
class PinnedBuffer {
public:
    PinnedBuffer() = default;
    PinnedBuffer(const Driver& driver, std::size_t bytes);

    template <class T>
    [[nodiscard]] std::span<T> as() const {
        return {static_cast<T*>(memory_.get()), bytes_ / sizeof(T)};
    }
    [[nodiscard]] std::span<std::byte> bytes() const { return as<std::byte>(); }
    [[nodiscard]] CUdeviceptr address() const { return std::bit_cast<CUdeviceptr>(memory_.get()); }

private:
    std::shared_ptr<void> memory_;
    std::size_t bytes_ = 0;
};

/// One GPU's context, with the kernels, plans and memory that are kept from job to job.
/// Only `prepare` and `bind` may be called from several threads at once. It must outlive whatever it hands out.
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

    /// If `wanted`, kernels take their generic form for as long as the result lives.
    [[nodiscard]] std::shared_ptr<void> generic_while(bool wanted);

    /// Reads the kernel from disk, or else compiles it, so that `kernel` has only to load it.
    void prepare(const KernelSpec& spec);

    Kernel kernel(const KernelSpec& spec, const char* name);

    std::shared_ptr<const FftPlan> fft_plan(const FftShape& shape);

    /// Throws OutOfMemory if there is no room.
    DeviceBuffer allocate(std::size_t bytes);

    template <class T>
    DeviceBuffer upload(const std::vector<T>& values) {
        return upload_bytes(std::as_bytes(std::span(values)));
    }

    /// The most that a ring of transfers should lock.
    [[nodiscard]] std::size_t staging_bytes() const { return staging_bytes_; }
    void limit_staging(std::size_t bytes) { staging_bytes_ = std::min(bytes, most_staging_bytes); }

    /// Page-locked host memory. The next call may free it.
    std::span<std::byte> pinned(std::size_t bytes);

private:
    static constexpr std::size_t most_staging_bytes = 256U << 20U;

    DeviceBuffer upload_bytes(std::span<const std::byte> bytes);
    void free_idle_buffers();

    Driver driver_;
    CUdevice device_ = 0;
    GpuProperties properties_;
    Owned<CUcontext> context_;
    bool specialise_;
    Compiler compiler_;
    KernelCache cache_;

    struct Module {
        std::string image;
        Owned<CUmodule> loaded;
    };
    std::shared_ptr<Module> module_of(const KernelSpec& spec);

    std::mutex modules_mutex_;
    std::map<std::string, std::shared_ptr<Module>> modules_;
    std::shared_ptr<const FftPlan> last_fft_plan_;
    std::multimap<std::size_t, CUdeviceptr> idle_buffers_;
    PinnedBuffer pinned_;
    std::size_t staging_bytes_ = most_staging_bytes;
};

}  // namespace conetrack
