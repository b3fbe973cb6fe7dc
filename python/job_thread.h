#pragma once

#include <sys/types.h>

#include <functional>
#include <memory>

namespace conetrack {

/// Runs tasks one after the other. It lasts, since a new thread's first calls to CUDA take a millisecond.
/// Callers hold the GIL.
class JobThread {
public:
    JobThread() = default;
    JobThread(const JobThread&) = delete;
    JobThread& operator=(const JobThread&) = delete;
    ~JobThread();

    void post(std::function<void()> task);

private:
    struct Queue;

    std::shared_ptr<Queue> queue_;
    pid_t process_ = 0;  ///< A fork leaves the thread behind.
};

}  // namespace conetrack
