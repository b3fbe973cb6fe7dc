#pragma once

#include <oneapi/tbb/parallel_for.h>

#include <mutex>
#include <string_view>

#include "core/progress.h"

namespace conetrack {

/// On the threads of the current oneTBB arena. A single index never meets the scheduler, for the sake of live work.
template <class Work>
void for_each_index(int count, const Work& work) {
    if (count == 1) {
        work(0);
    } else {
        tbb::parallel_for(0, count, work);
    }
}

template <class Work>
void for_each_index(int count, std::string_view stage, const Progress& progress, const Work& work) {
    std::mutex reporting;
    double done = 0;
    for_each_index(count, [&](int index) {
        work(index);
        const std::scoped_lock lock(reporting);
        progress.report(stage, ++done / count);
    });
}

}  // namespace conetrack
