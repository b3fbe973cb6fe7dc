#pragma once

#include "kernels/backprojection/tiling.h"
#include "kernels/cuda/gpu.h"

namespace conetrack {

class CudaBackprojector {
public:
    CudaBackprojector(Gpu& gpu, const BackprojectionPlan& plan, const PanelStore& store, const TiledKernel& tiled);

    /// Adds `views` panels, the first of which is the plan's `first_view`, to a volume stored as [z][y][x].
    void run(const Stream& stream, CUdeviceptr panels, int first_view, int views, CUdeviceptr peak,
             CUdeviceptr volume) const;

private:
    [[nodiscard]] CUtensorMap map_of(CUdeviceptr panels, int views) const;

    const Driver* driver_;
    const BackprojectionPlan* plan_;
    PanelStore store_;
    TiledKernel tiled_;
    Kernel kernel_;
    DeviceBuffer visible_;
};

}  // namespace conetrack
