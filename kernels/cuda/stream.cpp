#include "kernels/cuda/stream.h"

#include <utility>

#include "core/error.h"

namespace conetrack {

Kernel::Kernel(const Driver& driver, Owned<CUmodule> module, const char* name)
    : driver_(&driver), module_(std::move(module)) {
    const std::scoped_lock lock(code_loading());
    driver.check(driver.cuModuleGetFunction(&function_, module_.get(), name), "find a kernel");
}

void Kernel::allow_shared_bytes(int bytes) const {
    driver_->check(driver_->cuFuncSetAttribute(function_, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, bytes),
                   "reserve shared memory");
}

Event::Event(const Driver& driver, bool timed) : driver_(&driver) {
    CUevent event = nullptr;
    driver.check(driver.cuEventCreate(&event, timed ? CU_EVENT_DEFAULT : CU_EVENT_DISABLE_TIMING), "make an event");
    event_.reset(event, driver.cuEventDestroy);
}

void Event::wait() const {
    driver_->check(driver_->cuEventSynchronize(handle()), "finish its work");
}

double Event::seconds_since(const Event& start) const {
    wait();
    float milliseconds = 0;
    driver_->check(driver_->cuEventElapsedTime(&milliseconds, start.handle(), handle()), "time its work");
    return milliseconds / 1e3;
}

Stream::Stream(const Driver& driver) : driver_(&driver) {
    CUstream stream = nullptr;
    driver.check(driver.cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING), "make a stream");
    stream_.reset(stream, [&driver](CUstream finished) {
        driver.cuStreamSynchronize(finished);
        driver.cuStreamDestroy(finished);
    });
}

void Stream::launch_with(const Kernel& kernel, const Launch& launch, void** arguments) const {
    const auto [x, y, z] = launch.blocks;
    driver_->check(driver_->cuLaunchKernel(kernel.handle(), x, y, z, launch.threads, 1, 1, launch.shared_bytes,
                                           handle(), arguments, nullptr),
                   "start a kernel");
}

Owned<CUgraphExec> Stream::capture(const std::function<void()>& queue_work) const {
    driver_->check(driver_->cuStreamBeginCapture(handle(), CU_STREAM_CAPTURE_MODE_RELAXED), "record its work");
    CUgraph graph = nullptr;
    try {
        queue_work();
    } catch (const Error&) {
        driver_->cuStreamEndCapture(handle(), &graph);
        driver_->cuGraphDestroy(graph);
        throw;
    }
    driver_->check(driver_->cuStreamEndCapture(handle(), &graph), "record its work");
    const Owned<CUgraph> owner(graph, driver_->cuGraphDestroy);
    CUgraphExec runnable = nullptr;
    driver_->check(driver_->cuGraphInstantiateWithFlags(&runnable, graph, 0), "record its work");
    return {runnable, driver_->cuGraphExecDestroy};
}

void Stream::replay(const Owned<CUgraphExec>& graph) const {
    driver_->check(driver_->cuGraphLaunch(graph.get(), handle()), "start its work");
}

void Stream::upload(std::span<const std::byte> from, CUdeviceptr to) const {
    driver_->check(driver_->cuMemcpyHtoDAsync(to, from.data(), from.size(), handle()), "receive data");
}

void Stream::download(CUdeviceptr from, std::span<std::byte> to) const {
    driver_->check(driver_->cuMemcpyDtoHAsync(to.data(), from, to.size(), handle()), "send data");
}

void Stream::copy(CUdeviceptr from, CUdeviceptr to, std::size_t bytes) const {
    driver_->check(driver_->cuMemcpyAsync(to, from, bytes, handle()), "copy data");
}

void Stream::zero(CUdeviceptr address, std::size_t bytes) const {
    driver_->check(driver_->cuMemsetD8Async(address, 0, bytes, handle()), "clear memory");
}

void Stream::record(const Event& event) const {
    driver_->check(driver_->cuEventRecord(event.handle(), handle()), "record an event");
}

void Stream::wait_for(const Event& event) const {
    driver_->check(driver_->cuStreamWaitEvent(handle(), event.handle(), 0), "order its work");
}

void Stream::finish() const {
    driver_->check(driver_->cuStreamSynchronize(handle()), "finish its work");
}

}  // namespace conetrack
