#include "kernels/projection/cuda_adjoint.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "core/numbers.h"
#include "core/stopwatch.h"
#include "kernels/views/cuda_view_reader.h"

namespace conetrack {
namespace {

constexpr int depth = 24;  // Voxels in a run. 16 is a fifth slower, and 32 leaves too few registers.
constexpr std::size_t most_batch_bytes = 768U << 20U;

Eigen::Vector2f level_part(const Triple<float>& vector) {
    return {vector.x, vector.y};
}

bool crosses_only_upright_planes(const ProjectionPlan& plan) {
    const auto last_line = static_cast<float>(plan.shape.lines - 1);
    const auto last_pixel = static_cast<float>(plan.shape.line_pixels - 1);
    return std::ranges::all_of(plan.views, [&](const VoxelView& view) {
        const Eigen::Vector2f ahead = level_part(view.ray(last_line / 2, last_pixel / 2)).normalized();
        const std::array corners{view.ray(0, 0), view.ray(last_line, 0), view.ray(0, last_pixel),
                                 view.ray(last_line, last_pixel)};
        return std::ranges::all_of(
            corners, [&](const auto& ray) { return std::abs(ray.z) < 0.7F * ahead.dot(level_part(ray)); });
    });
}

/// More pixels than any run spans, or 0 where sums of ramps do not apply or would lose too many digits.
int ramp_reach(const ProjectionPlan& plan) {
    float least_rise = std::numeric_limits<float>::max();  // From one pixel's ray to the next, in voxels.
    float most_rise = 0;
    for (const VoxelView& view : plan.views) {
        const Eigen::Vector2f normal(-view.line_step.y, view.line_step.x);
        for (const int x : {-1, plan.shape.size_x}) {
            for (const int y : {-1, plan.shape.size_y}) {
                const Eigen::Vector2f corner = Eigen::Vector2i(x, y).cast<float>() - level_part(view.source);
                const float rise =
                    std::abs(view.pixel_step.z) * normal.dot(corner) / normal.dot(level_part(view.first_ray));
                least_rise = std::min(least_rise, rise);
                most_rise = std::max(most_rise, rise);
            }
        }
    }
    const float reach = (depth + 1) / least_rise + 3;
    return plan.upright && least_rise > 0 && reach < 512 && reach * most_rise < 100 ? static_cast<int>(reach) : 0;
}

}  // namespace

KernelSpec adjoint_spec(const ProjectionPlan& plan) {
    return {
        .source = "kernels/projection/adjoint.cu", .constants = {{"depth", depth}}, .shape = shape_fields(plan.shape)};
}

ProjectionReport backproject_on_gpu(Gpu& gpu, std::size_t budget_bytes, const ProjectionPlan& plan,
                                    const ProjectionSource& source, VolumeSink& sink, const Progress& progress) {
    const ProjectionShape& shape = plan.shape;
    const bool gathers = crosses_only_upright_planes(plan);
    const std::size_t spare_bytes = budget_bytes - plan.volume_bytes();
    const std::size_t read_bytes = 3 * plan.view_bytes();
    const auto ramp_bytes = [&](int reach) {
        return reach == 0 ? 0 : 4 * sizeof(float) * reach * shape.ramp_pieces(reach) * shape.lines;
    };
    const int wanted_reach = gathers ? ramp_reach(plan) : 0;
    const int reach = read_bytes + ramp_bytes(wanted_reach) <= spare_bytes ? wanted_reach : 0;
    const auto batch_views = static_cast<int>(
        std::clamp<std::size_t>(std::min(spare_bytes, most_batch_bytes) / (read_bytes + ramp_bytes(reach)), 1, 32));
    const char* const by_rays = gathers ? "gather_rays" : "scatter";
    const char* const variant = reach > 0 ? "gather_ramps" : by_rays;
    const Kernel weigh = gpu.kernel(adjoint_spec(plan), "weigh");
    const Kernel sum_ramps = weigh.sibling("sum_ramps");
    const Kernel add = weigh.sibling(variant);
    CudaViewReader reader(gpu, {}, {}, source.shape(), batch_views);
    const DeviceBuffer ramps = gpu.allocate(batch_views * ramp_bytes(reach));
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
        const Launch over_runs{
            .blocks = {divide_up(shape.size_x, 16), divide_up(shape.size_y, 16), divide_up(shape.size_z, depth)},
            .threads = 256};
        if (reach > 0) {
            const Launch over_pieces{.blocks = {divide_up(shape.lines, 128), shape.ramp_pieces(reach), batch.views},
                                     .threads = 128};
            work.launch(sum_ramps, over_pieces, shape, some, reach, batch.line_integrals, ramps.address());
            work.launch(add, over_runs, shape, some, batch.views, reach, ramps.address(), volume.address());
        } else if (gathers) {
            work.launch(add, over_runs, shape, some, batch.views, batch.line_integrals, volume.address());
        } else {
            work.launch(add, over_pixels, shape, some, batch.line_integrals, volume.address());
        }
    };
    reader.read(source, staging, work, add_batch,
                [&](int done) { progress.report("Backprojecting", done / static_cast<double>(plan.views.size())); });
    const double seconds = stopwatch.seconds();
    staging.download(work, volume.address(), {.count = shape.size_z}, plan.slice_bytes(), sink);
    return {.variant = variant, .kernel_seconds = seconds};
}

}  // namespace conetrack
