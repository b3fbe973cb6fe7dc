#pragma once

#include <gtest/gtest.h>

#include <memory>
#include <ostream>
#include <string>
#include <vector>

#include "recon/fdk.h"

namespace conetrack {

struct DeviceCase {
    std::string label;
    std::string name;
    Precision precision = Precision::full;
    bool specialise = true;

    friend std::ostream& operator<<(std::ostream& stream, const DeviceCase& device) { return stream << device.label; }
};

/// Every SIMD target, and the GPU in each precision and form.
const std::vector<DeviceCase>& device_cases();

/// Skips where the machine lacks the device. CONETRACK_REQUIRE_GPU makes a missing GPU a failure instead.
class OnDevice : public testing::Test {
protected:
    void open(const DeviceOptions& options);
    [[nodiscard]] Device& device() const { return *device_; }

private:
    std::unique_ptr<Device> device_;
};

class OnEveryDevice : public OnDevice, public testing::WithParamInterface<DeviceCase> {
protected:
    void SetUp() override { open(device_options()); }

    static DeviceOptions device_options();
    static bool is_half() { return GetParam().precision == Precision::half; }
    Volume reconstruct(const ScanGeometry& geometry, const ProjectionSource& source, const Grid& grid,
                       FdkOptions options = {});
};

/// For operations that have only one precision.
std::vector<DeviceCase> float_device_cases();

#define CONETRACK_ON_EVERY_FLOAT_DEVICE(suite) \
    INSTANTIATE_TEST_SUITE_P(Devices, suite, testing::ValuesIn(float_device_cases()), testing::PrintToStringParamName())

#define CONETRACK_ON_EVERY_DEVICE(suite) \
    INSTANTIATE_TEST_SUITE_P(Devices, suite, testing::ValuesIn(device_cases()), testing::PrintToStringParamName())

}  // namespace conetrack
