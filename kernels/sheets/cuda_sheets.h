#pragma once

#include <memory>

#include "kernels/cuda/gpu.h"
#include "kernels/sheets/projector_pair.h"
#include "kernels/sheets/sheet_plan.h"
#include "kernels/specialiser/tuning_store.h"

namespace conetrack {

std::unique_ptr<ProjectorPair> make_cuda_pair(Gpu& gpu, TuningStore& tuning, const Stream& stream,
                                              const SheetPlan& plan);

}  // namespace conetrack
