#pragma once

#include <memory>

#include "kernels/correlation/correlator.h"
#include "kernels/cpu/simd_target.h"

namespace conetrack {

std::unique_ptr<Correlator> make_cpu_correlator(SimdTarget target, const CorrelationSizes& sizes, CorrelationForm form);

}  // namespace conetrack
