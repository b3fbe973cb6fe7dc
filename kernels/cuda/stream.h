#pragma once

#include <array>
#include <cstddef>
#include <functional>
#include <memory>
#include <span>
#include <type_traits>

#include "kernels/cuda/driver.h"

namespace conetrack {

/// One of the driver's handles, released with its last owner.
template <class Handle>
using Owned = std::shared_ptr<std::remove_pointer_t<Handle>>;

/// An entry point of a loaded module.
class Kernel {
public:
    Kernel(const Driver& driver, Owned<CUmodule> module, const char* name);

    /// Another entry point of the same module.
    [[nodiscard]] Kernel sibling(const char* name) const { return {*driver_, module_, name}; }

    void allow_shared_bytes(int bytes) const;
    [[nodiscard]] CUfunction handle() const { return function_; }

private:
    const Driver* driver_;
    Owned<CUmodule> module_;
    CUfunction function_ = nullptr;
};

class Event {
public:
    explicit Event(const Driver& driver, bool timed = false);

    /// Returns at once if the event was never recorded.
    void wait() const;
    [[nodiscard]] double seconds_since(const Event& start) const;
    [[nodiscard]] CUevent handle() const { return event_.get(); }

private:
    const Driver* driver_;
    Owned<CUevent> event_;
};

/// An ordered queue of GPU work. Its destructor waits for that work, so declare it after the buffers that it uses.
class Stream {
public:
    explicit Stream(const Driver& driver);

    /// The arguments' types must be those of the kernel's parameters, with CUdeviceptr for a pointer.
    template <class... Arguments>
    void launch(const Kernel& kernel, const Launch& launch, const Arguments&... arguments) const {
        // NOLINTNEXTLINE(*-const-cast): the driver only reads them.
        std::array<void*, sizeof...(Arguments)> pointers{const_cast<Arguments*>(&arguments)...};
        launch_with(kernel, launch, pointers.data());
    }

    /// What `queue_work` queues here, and on streams that it forks from and joins to this one, as a graph. Nothing
    /// runs until `replay`, which costs the host one launch.
    [[nodiscard]] Owned<CUgraphExec> capture(const std::function<void()>& queue_work) const;
    void replay(const Owned<CUgraphExec>& graph) const;

    void upload(std::span<const std::byte> from, CUdeviceptr to) const;
    void download(CUdeviceptr from, std::span<std::byte> to) const;
    void copy(CUdeviceptr from, CUdeviceptr to, std::size_t bytes) const;
    void zero(CUdeviceptr address, std::size_t bytes) const;
    void record(const Event& event) const;
    void wait_for(const Event& event) const;
    void finish() const;

    /// Like `finish`, for destructors. A failure shows in the next call.
    void drain() const noexcept { driver_->cuStreamSynchronize(handle()); }

    [[nodiscard]] CUstream handle() const { return stream_.get(); }

private:
    void launch_with(const Kernel& kernel, const Launch& launch, void** arguments) const;

    const Driver* driver_;
    Owned<CUstream> stream_;
};

}  // namespace conetrack
