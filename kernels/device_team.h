#pragma once

#include <memory>
#include <vector>

#include "kernels/device.h"

namespace conetrack {

/// A device whose members share the slices of a filtered backprojection. The first does all else.
std::unique_ptr<Device> team_of(std::vector<std::unique_ptr<Device>> members, const DeviceOptions& options);

}  // namespace conetrack
