#include "kernels/cuda/gpu_arrays.h"

#include <bit>

#include "kernels/cuda/gpu.h"

namespace conetrack {

GpuArray::GpuArray(int gpu_index, const void* address)
    : gpu_(std::make_shared<Gpu>(Driver(), gpu_index, "", false)), address_(std::bit_cast<std::uintptr_t>(address)) {
    gpu_->bind();
    gpu_->driver().check(gpu_->driver().cuCtxSynchronize(), "finish its work");
}

void GpuArray::download(std::size_t offset, std::span<std::byte> bytes) const {
    gpu_->bind();
    const Stream stream(gpu_->driver());
    stream.download(address_ + offset, bytes);
    stream.finish();
}

void GpuArray::upload(std::span<const std::byte> bytes, std::size_t offset) const {
    gpu_->bind();
    const Stream stream(gpu_->driver());
    stream.upload(bytes, address_ + offset);
    stream.finish();
}

}  // namespace conetrack
