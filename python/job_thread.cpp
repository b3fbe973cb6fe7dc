#include "python/job_thread.h"

#include <oneapi/tbb/concurrent_queue.h>
#include <unistd.h>

#include <thread>
#include <utility>

namespace conetrack {

/// An empty task ends the thread.
struct JobThread::Queue : tbb::concurrent_bounded_queue<std::function<void()>> {};

JobThread::~JobThread() {
    if (process_ == getpid()) {
        queue_->push({});
    }
}

void JobThread::post(std::function<void()> task) {
    if (process_ != getpid()) {
        queue_ = std::make_shared<Queue>();
        std::thread([queue = queue_] {
            for (std::function<void()> next; queue->pop(next), next;) {
                std::exchange(next, {})();
            }
        }).detach();
        process_ = getpid();
    }
    queue_->push(std::move(task));
}

}  // namespace conetrack
