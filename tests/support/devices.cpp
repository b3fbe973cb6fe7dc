#include "tests/support/devices.h"

#include <cstdlib>

namespace conetrack {

const std::vector<DeviceCase>& device_cases() {
    static const std::vector<DeviceCase> cases{
        {.label = "avx512", .name = "cpu:avx512"},
        {.label = "avx2", .name = "cpu:avx2"},
        {.label = "baseline", .name = "cpu:baseline"},
        {.label = "cuda_half", .name = "cuda", .precision = Precision::half},
        {.label = "cuda_full", .name = "cuda"},
        {.label = "cuda_generic", .name = "cuda", .precision = Precision::half, .specialise = false}};
    return cases;
}

std::vector<DeviceCase> float_device_cases() {
    std::vector<DeviceCase> cases = device_cases();
    std::erase_if(cases, [](const DeviceCase& device) { return device.label == "cuda_half"; });
    return cases;
}

void OnDevice::open(const DeviceOptions& options) {
    try {
        device_ = open_device(options).device;
    } catch (const DeviceError& error) {
        // NOLINTNEXTLINE(concurrency-mt-unsafe): nothing here sets variables.
        ASSERT_FALSE(options.name == "cuda" && std::getenv("CONETRACK_REQUIRE_GPU") != nullptr) << error.what();
        GTEST_SKIP() << error.what();
    }
}

DeviceOptions OnEveryDevice::device_options() {
    return {.name = GetParam().name, .specialise = GetParam().specialise};
}

Volume OnEveryDevice::reconstruct(const ScanGeometry& geometry, const ProjectionSource& source, const Grid& grid,
                                  FdkOptions options) {
    options.precision = GetParam().precision;
    Volume volume(grid);
    fdk(device(), geometry, source, grid, volume, options);
    return volume;
}

}  // namespace conetrack
