#pragma once

#include <memory>

#include "kernels/cpu/simd_target.h"
#include "kernels/slices/resident_scan.h"

namespace conetrack {

std::unique_ptr<ResidentScan> keep_on_cpu(SimdTarget target, const ProjectionSource& line_integrals,
                                          const Progress& progress);

}  // namespace conetrack
