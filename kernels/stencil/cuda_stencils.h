#pragma once

#include <array>
#include <map>

#include "kernels/cuda/gpu.h"
#include "kernels/specialiser/tuning_store.h"
#include "kernels/stencil/stencil_call.h"

namespace conetrack {

/// Runs stencils on one stream, and remembers their kernels.
class CudaStencils {
public:
    CudaStencils(Gpu& gpu, TuningStore& tuning, const Stream& stream);

    /// May be called on several threads at once.
    void prepare(const AnyStencil& stencil, const StencilShape& shape) const;

    /// Waits for the GPU only if the stencil has a sum.
    double run(const StencilCall& call);

    /// Tries the candidates that agree with `fixed` on noise, and stores the fastest.
    TuningResult tune(const AnyStencil& stencil, const StencilShape& shape, const Parameters& fixed,
                      const Progress& progress);

private:
    struct Ready {
        Kernel kernel;
        Launch launch;
    };

    void launch(const Ready& ready, const StencilCall& call) const;

    Gpu* gpu_;
    TuningStore* tuning_;
    const Stream* stream_;
    DeviceBuffer total_;
    std::map<std::array<int, 4>, Ready> ready_;
};

}  // namespace conetrack
