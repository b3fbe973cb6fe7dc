#pragma once

#include <array>
#include <string>

namespace conetrack {

/// What decides which variants of a kernel can run, and which is likely to be fastest.
struct GpuProperties {
    std::string model;
    int architecture = 0;  ///< 90 for sm_90.
    int multiprocessors = 0;
    int threads_per_multiprocessor = 0;
    int registers_per_multiprocessor = 0;
    int shared_bytes_per_multiprocessor = 0;
    int l2_bytes = 0;
};

struct Launch {
    std::array<int, 3> blocks{1, 1, 1};
    int threads = 1;
    int shared_bytes = 0;
};

}  // namespace conetrack
