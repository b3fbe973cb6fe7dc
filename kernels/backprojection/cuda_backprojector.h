#pragma once

#include "kernels/backprojection/tiling.h"
#include "kernels/cuda/gpu.h"
#include "kernels/fbp/fbp_plan.h"

namespace conetrack {

class CudaBackprojector {
public:
    CudaBackprojector(Gpu& gpu, const BackprojectionPlan& plan, const PanelStore& store, const TiledKernel& tiled);

    /// Adds `views` panels, the first of which is the plan's `first_view`, to a volume stored as [z][y][x].
    void run(const Stream& stream, CUdeviceptr panels, int first_view, int views, CUdeviceptr peak, CUdeviceptr volume,
             Share part = {}) const;

    /// The volume can be made in up to this many parts along z.
    [[nodiscard]] int most_parts() const { return tiled_.launch.blocks[2]; }

    /// The runs of slices that a part holds. The second is their mirror image, or empty.
    [[nodiscard]] std::array<Bands, 2> slices_of(Share part) const;

private:
    [[nodiscard]] int first_layer(int part, int parts) const { return most_parts() * part / parts; }
    [[nodiscard]] CUtensorMap map_of(CUdeviceptr panels, int views) const;

    const Driver* driver_;
    const BackprojectionPlan* plan_;
    PanelStore store_;
    TiledKernel tiled_;
    Kernel kernel_;
    DeviceBuffer visible_;
};

}  // namespace conetrack
