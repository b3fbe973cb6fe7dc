#pragma once

#include "kernels/workspace/workspace.h"

namespace conetrack {

/// With a limit of 0, fields may take all the machine's memory.
class Device;

std::unique_ptr<Workspace> make_cpu_workspace(SimdTarget target, const Device& device);

}  // namespace conetrack
