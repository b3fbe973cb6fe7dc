#include "kernels/backprojection/cuda_backprojector.h"

#include <algorithm>

namespace conetrack {

CudaBackprojector::CudaBackprojector(Gpu& gpu, const BackprojectionPlan& plan, const PanelStore& store,
                                     const TiledKernel& tiled)
    : plan_(&plan),
      gain_(store.gain),
      shape_(tiled.shape),
      launch_(tiled.launch),
      kernel_(gpu.kernel(tiled.spec, "backproject")),
      visible_(gpu.upload(plan.visible)) {
    kernel_.allow_shared_bytes(launch_.shared_bytes);
}

void CudaBackprojector::run(const Stream& stream, CUdeviceptr panels, int first_view, int views, CUdeviceptr peak,
                            CUdeviceptr volume) const {
    ViewBatch batch{};
    batch.count = views;
    std::copy_n(plan_->views.begin() + first_view, views, std::begin(batch.views));
    stream.launch(kernel_, launch_, shape_, batch, panels, visible_.address(), peak, gain_, volume);
}

}  // namespace conetrack
