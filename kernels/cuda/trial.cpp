#include "kernels/cuda/trial.h"

#include <algorithm>
#include <limits>

namespace conetrack {
namespace {

/// Runs of values from the first to the last, at a spacing that no tile or row divides.
std::vector<float> sample(const Stream& stream, const DeviceBuffer& buffer, std::size_t bytes) {
    constexpr std::size_t runs = 61;
    const std::size_t count = bytes / sizeof(float);
    const std::size_t run_length = std::min<std::size_t>(count, 20011);
    std::vector<float> values(runs * run_length);
    for (std::size_t run = 0; run < runs; ++run) {
        const std::size_t first = (count - run_length) * run / (runs - 1);
        stream.download(buffer.address() + first * sizeof(float),
                        std::as_writable_bytes(std::span(values).subspan(run * run_length, run_length)));
    }
    stream.finish();
    return values;
}

}  // namespace

void fill_with_noise(const Stream& stream, const DeviceBuffer& buffer, std::size_t bytes, unsigned seed) {
    const std::vector<float> values = noise(std::min<std::size_t>(bytes / sizeof(float), 100003), seed + 1);
    stream.upload(std::as_bytes(std::span(values)), buffer.address());
    for (std::size_t filled = values.size() * sizeof(float); filled < bytes; filled *= 2) {
        stream.copy(buffer.address(), buffer.address() + filled, std::min(filled, bytes - filled));
    }
    stream.finish();
}

Trial time_kernels(const Gpu& gpu, const Stream& stream, const DeviceBuffer& output, std::size_t bytes,
                   const std::function<void()>& launch) {
    stream.zero(output.address(), bytes);
    launch();
    Trial trial{.seconds = std::numeric_limits<double>::infinity(), .output = sample(stream, output, bytes)};
    const Event start(gpu.driver(), true);
    const Event end(gpu.driver(), true);
    for (int repeat = 0; repeat < 3; ++repeat) {
        stream.record(start);
        launch();
        stream.record(end);
        trial.seconds = std::min(trial.seconds, end.seconds_since(start));
    }
    return trial;
}

}  // namespace conetrack
