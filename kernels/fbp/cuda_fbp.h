#pragma once

#include <vector>

#include "core/progress.h"
#include "core/volume.h"
#include "kernels/backprojection/tiling.h"
#include "kernels/cuda/gpu.h"
#include "kernels/fbp/fbp_plan.h"
#include "kernels/fbp/slabs.h"
#include "kernels/specialiser/tuning_store.h"

namespace conetrack {

/// The plan must outlive them.
SlabTerms gpu_slab_terms(const FbpPlan& plan, std::size_t budget_bytes, const GpuProperties& gpu,
                         const TuningStore& tuning);

/// The fastest layout that a slab's geometry and the plan's precision allow.
PanelStore choose_panel_store(const FbpPlan& plan, const BackprojectionPlan& slab, const ShadowBounds& bounds,
                              const GpuProperties& gpu);

// Both use the current oneTBB arena.

FbpReport run_cuda_fbp(Gpu& gpu, const TuningStore& tuning, std::size_t budget_bytes, const FbpPlan& plan,
                       const ProjectionSource& source, VolumeSink& sink, const Progress& progress);

std::vector<TuningResult> tune_cuda_fbp(Gpu& gpu, const TuningStore& tuning, std::size_t budget_bytes,
                                        const FbpPlan& plan, const Progress& progress);

}  // namespace conetrack
