#pragma once

#include "kernels/cuda/gpu.h"
#include "kernels/specialiser/tuning_store.h"
#include "kernels/workspace/workspace.h"

namespace conetrack {

KernelSpec transpose_spec();

std::unique_ptr<Workspace> make_cuda_workspace(Gpu& gpu, TuningStore& tuning, std::size_t budget_bytes);

}  // namespace conetrack
