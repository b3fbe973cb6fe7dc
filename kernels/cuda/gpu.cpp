#include "kernels/cuda/gpu.h"

#include <fmt/format.h>

#include "core/error.h"

namespace conetrack {
namespace {

constexpr int oldest_architecture = 75;  // CUDA 13's own limit.
constexpr std::size_t max_kept_modules = 1024;

}  // namespace

PinnedBuffer::PinnedBuffer(const Driver& driver, std::size_t bytes) : bytes_(bytes) {
    void* memory = nullptr;
    driver.check(driver.cuMemHostAlloc(&memory, bytes, 0), "lock host memory");
    memory_.reset(memory, driver.cuMemFreeHost);
}

Gpu::Gpu(Driver driver, int index, const std::filesystem::path& cache_folder, bool specialise)
    : driver_(std::move(driver)), specialise_(specialise), cache_(cache_folder) {
    if (const int count = driver_.device_count(); index >= count) {
        throw DeviceError(fmt::format("there is no GPU cuda:{}: the NVIDIA driver sees {}", index, count));
    }
    driver_.check(driver_.cuDeviceGet(&device_, index), "be opened");
    properties_ = driver_.properties(device_);
    if (properties_.architecture < oldest_architecture) {
        throw DeviceError(fmt::format("{} is too old: it is sm_{}, and sm_{} (Turing) or later is needed",
                                      properties_.model, properties_.architecture, oldest_architecture));
    }
    CUcontext context = nullptr;
    driver_.check(driver_.cuDevicePrimaryCtxRetain(&context, device_), "be opened");
    context_.reset(context, [this](CUcontext) { driver_.cuDevicePrimaryCtxRelease(device_); });
}

Gpu::~Gpu() {
    driver_.cuCtxSetCurrent(context_.get());
    free_idle_buffers();
}

void Gpu::bind() const {
    driver_.check(driver_.cuCtxSetCurrent(context_.get()), "be selected");
}

std::size_t Gpu::total_bytes() const {
    std::size_t total = 0;
    driver_.check(driver_.cuDeviceTotalMem(&total, device_), "report its memory");
    return total;
}

std::size_t Gpu::available_bytes() {
    bind();
    std::size_t available = 0;
    std::size_t total = 0;
    driver_.check(driver_.cuMemGetInfo(&available, &total), "report its memory");
    for (const auto& [bytes, address] : idle_buffers_) {
        available += bytes;
    }
    return available;
}

std::shared_ptr<Gpu::Module> Gpu::module_of(const KernelSpec& spec) {
    const KernelSpec variant = specialise_ ? spec : spec.generic();
    const std::string key = compiler_.key(variant, properties_.architecture);
    if (const std::scoped_lock lock(modules_mutex_); modules_.contains(key)) {
        return modules_.at(key);
    }
    std::optional<std::string> image = cache_.find(key);
    if (!image) {
        image = compiler_.compile(variant, properties_.architecture).image;
        cache_.store(key, *image);
    }
    const std::scoped_lock lock(modules_mutex_);
    return modules_.emplace(key, std::make_shared<Module>(std::move(*image))).first->second;
}

std::shared_ptr<void> Gpu::generic_while(bool wanted) {
    return {nullptr,
            [this, before = std::exchange(specialise_, specialise_ && !wanted)](void*) { specialise_ = before; }};
}

void Gpu::prepare(const KernelSpec& spec) {
    module_of(spec);
}

Kernel Gpu::kernel(const KernelSpec& spec, const char* name) {
    bind();
    const std::shared_ptr<Module> module = module_of(spec);
    if (!module->loaded) {
        const std::scoped_lock lock(code_loading());
        CUmodule handle = nullptr;
        driver_.check(driver_.cuModuleLoadData(&handle, module->image.data()), "load a kernel");
        module->loaded.reset(handle, driver_.cuModuleUnload);
    }
    if (modules_.size() > max_kept_modules) {
        modules_.clear();
    }
    return {driver_, module->loaded, name};
}

std::shared_ptr<const FftPlan> Gpu::fft_plan(const FftShape& shape) {
    bind();
    if (!last_fft_plan_ || last_fft_plan_->shape() != shape) {
        last_fft_plan_ = std::make_shared<const FftPlan>(shape);
    }
    return last_fft_plan_;
}

// The driver takes milliseconds to allocate or free. A job like the last one finds every size that it needs here;
// any other starts afresh.
DeviceBuffer Gpu::allocate(std::size_t bytes) {
    if (bytes == 0) {
        return {};
    }
    bind();
    CUdeviceptr address = 0;
    if (const auto idle = idle_buffers_.extract(bytes)) {
        address = idle.mapped();
    } else {
        free_idle_buffers();
        driver_.check(driver_.cuMemAlloc(&address, bytes), fmt::format("allocate {} MB", bytes / 1000000));
    }
    return DeviceBuffer({new CUdeviceptr(address), [this, bytes](const CUdeviceptr* released) {
                             const std::unique_ptr<const CUdeviceptr> owner(released);
                             idle_buffers_.emplace(bytes, *released);
                         }});
}

void Gpu::free_idle_buffers() {
    for (const auto& [bytes, address] : idle_buffers_) {
        driver_.cuMemFree(address);
    }
    idle_buffers_.clear();
}

DeviceBuffer Gpu::upload_bytes(std::span<const std::byte> bytes) {
    DeviceBuffer buffer = allocate(bytes.size());
    if (!bytes.empty()) {
        driver_.check(driver_.cuMemcpyHtoDAsync(buffer.address(), bytes.data(), bytes.size(), CU_STREAM_PER_THREAD),
                      "receive data");
        driver_.check(driver_.cuStreamSynchronize(CU_STREAM_PER_THREAD), "receive data");
    }
    return buffer;
}

std::span<std::byte> Gpu::pinned(std::size_t bytes) {
    bind();
    if (bytes > pinned_.bytes().size()) {
        pinned_ = {};
        pinned_ = PinnedBuffer(driver_, bytes);
    }
    return pinned_.bytes().first(bytes);
}

}  // namespace conetrack
