#include "kernels/backprojection/cuda_backprojector.h"

#include <algorithm>
#include <array>
#include <bit>

namespace conetrack {

CudaBackprojector::CudaBackprojector(Gpu& gpu, const BackprojectionPlan& plan, const PanelStore& store,
                                     const TiledKernel& tiled)
    : driver_(&gpu.driver()),
      plan_(&plan),
      store_(store),
      tiled_(tiled),
      kernel_(gpu.kernel(tiled.spec, "backproject")),
      visible_(gpu.upload(plan.visible)) {
    kernel_.allow_shared_bytes(tiled.launch.shared_bytes);
}

CUtensorMap CudaBackprojector::map_of(CUdeviceptr panels, int views) const {
    const std::array size{static_cast<cuuint64_t>(store_.columns), static_cast<cuuint64_t>(store_.rows),
                          static_cast<cuuint64_t>(views)};
    const std::array<cuuint64_t, 2> stride_bytes{store_.view_bytes() / store_.rows, store_.view_bytes()};
    const std::array box{static_cast<cuuint32_t>(tiled_.shape.patch_pitch),
                         static_cast<cuuint32_t>(tiled_.shape.patch_rows), 1U};
    const std::array steps{1U, 1U, 1U};
    CUtensorMap map{};
    driver_->check(driver_->cuTensorMapEncodeTiled(
                       &map, CU_TENSOR_MAP_DATA_TYPE_UINT32, size.size(), std::bit_cast<void*>(panels), size.data(),
                       stride_bytes.data(), box.data(), steps.data(), CU_TENSOR_MAP_INTERLEAVE_NONE,
                       CU_TENSOR_MAP_SWIZZLE_NONE, CU_TENSOR_MAP_L2_PROMOTION_NONE, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE),
                   "map the panels");
    return map;
}

void CudaBackprojector::run(const Stream& stream, CUdeviceptr panels, int first_view, int views, CUdeviceptr peak,
                            CUdeviceptr volume, Share part) const {
    ViewBatch batch{};
    batch.count = views;
    batch.first_layer = first_layer(part.index, part.count);
    Launch launch = tiled_.launch;
    launch.blocks[2] = first_layer(part.index + 1, part.count);
    std::copy_n(plan_->views.begin() + first_view, views, std::begin(batch.views));
    const CUtensorMap map = tiled_.box_copies ? map_of(panels, views) : CUtensorMap{};
    stream.launch(kernel_, launch, tiled_.shape, batch, map, panels, visible_.address(), peak, store_.gain, volume);
}

std::array<Bands, 2> CudaBackprojector::slices_of(Share part) const {
    const int slices = plan_->size[2];
    const bool is_mirrored = store_.layout == SampleLayout::mirrored;
    const int lower = is_mirrored ? divide_up(slices, 2) : slices;
    const int steps = tiled_.spec.constants.at("depth") / (is_mirrored ? 2 : 1);
    const int first = first_layer(part.index, part.count) * steps;
    const int end = std::min(first_layer(part.index + 1, part.count) * steps, lower);
    const int mirror = std::max(slices - end, lower);
    return {Bands{.first = first, .count = end - first},
            Bands{.first = mirror, .count = is_mirrored ? slices - first - mirror : 0}};
}

}  // namespace conetrack
