#pragma once

#include <memory>

#include "kernels/cuda/gpu.h"
#include "kernels/slices/resident_scan.h"
#include "kernels/specialiser/tuning_store.h"

namespace conetrack {

KernelSpec slices_spec();

std::unique_ptr<ResidentScan> keep_on_gpu(Gpu& gpu, const TuningStore& tuning, const ProjectionSource& line_integrals,
                                          const Progress& progress);

}  // namespace conetrack
