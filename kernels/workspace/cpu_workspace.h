#pragma once

#include "kernels/workspace/workspace.h"

namespace conetrack {

/// With a limit of 0, fields may take all the machine's memory.
std::unique_ptr<Workspace> make_cpu_workspace(SimdTarget target, std::size_t memory_limit_bytes);

}  // namespace conetrack
