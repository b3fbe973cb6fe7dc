#pragma once

#include <fftw3.h>

#include <memory>

namespace conetrack {

using FftwPlan = std::unique_ptr<fftwf_plan_s, void (*)(fftwf_plan)>;

inline fftwf_complex* as_complex(float* pairs) {
    return reinterpret_cast<fftwf_complex*>(pairs);
}

/// Calls one of FFTW's planners, from any thread. Measuring plans would take longer than most jobs.
template <class Planner, class... Arguments>
FftwPlan make_fftw_plan(Planner planner, Arguments... arguments) {
    fftwf_make_planner_thread_safe();
    return {planner(arguments..., FFTW_ESTIMATE | FFTW_DESTROY_INPUT), fftwf_destroy_plan};
}

}  // namespace conetrack
