#include "kernels/projection/cuda_adjoint.h"

#include <algorithm>
#include <cmath>

#include "core/numbers.h"
#include "core/stopwatch.h"
#include "kernels/views/cuda_view_reader.h"

namespace conetrack {
namespace {

constexpr int depth = 16;

bool crosses_only_upright_planes(const ProjectionPlan& plan) {
    return plan.upright && std::ranges::all_of(plan.views, [&](const VoxelView& view) {
               const Eigen::Vector2f along(view.line_step.x, view.line_step.y);
               const float distance =
                   std::abs(along.x() * view.first_ray.y - along.y() * view.first_ray.x) / along.norm();
               const float last_z = view.ray(0, static_cast<float>(plan.shape.line_pixels - 1)).z;
               return std::max(std::abs(view.first_ray.z), std::abs(last_z)) < 0.7F * distance;
           });
}

}  // namespace

KernelSpec adjoint_spec(const ProjectionPlan& plan) {
    return {
        .source = "kernels/projection/adjoint.cu", .constants = {{"depth", depth}}, .shape = shape_fields(plan.shape)};
}

ProjectionReport backproject_on_gpu(Gpu& gpu, const ProjectionPlan& plan, const ProjectionSource& source,
                                    VolumeSink& sink, const Progress& progress) {
    const ProjectionShape& shape = plan.shape;
    const bool gathers = crosses_only_upright_planes(plan);
    const Kernel weigh = gpu.kernel(adjoint_spec(plan), "weigh");
    const Kernel add = weigh.sibling(gathers ? "gather" : "scatter");
    // The reader holds three batches, where projection holds two.
    CudaViewReader reader(gpu, {}, {}, source.shape(), std::clamp(plan.batch_views * 2 / 3, 1, 32));
    const DeviceBuffer views = gpu.upload(plan.views);
    const DeviceBuffer volume = gpu.allocate(shape.size_z * plan.slice_bytes());
    Staging staging(gpu, std::max(plan.view_bytes(), plan.slice_bytes()));
    const Stream work(gpu.driver());
    const Stopwatch stopwatch;
    work.zero(volume.address(), shape.size_z * plan.slice_bytes());
    const auto add_batch = [&](const CudaViewReader::Batch& batch) {
        const CUdeviceptr some = views.address() + batch.first_view * sizeof(VoxelView);
        const Launch over_pixels{.blocks = {divide_up(shape.lines * shape.line_pixels, 256), 1, batch.views},
                                 .threads = 256};
        work.launch(weigh, over_pixels, shape, some, plan.spacing_mm, batch.line_integrals);
        if (gathers) {
            const Launch over_voxels{
                .blocks = {divide_up(shape.size_x, 16), divide_up(shape.size_y, 8), divide_up(shape.size_z, depth)},
                .threads = 128};
            work.launch(add, over_voxels, shape, some, batch.views, batch.line_integrals, volume.address());
        } else {
            work.launch(add, over_pixels, shape, some, batch.line_integrals, volume.address());
        }
    };
    reader.read(source, staging, work, add_batch,
                [&](int done) { progress.report("Backprojecting", done / static_cast<double>(plan.views.size())); });
    const double seconds = stopwatch.seconds();
    staging.download(work, volume.address(), {.count = shape.size_z}, plan.slice_bytes(), sink);
    return {.variant = gathers ? "upright" : "tilted", .kernel_seconds = seconds};
}

}  // namespace conetrack
