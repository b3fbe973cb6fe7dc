#include "kernels/backprojection/cuda_backprojector.h"
#include "kernels/cuda/trial.h"
#include "kernels/fbp/cuda_fbp.h"
#include "kernels/row_filter/cuda_row_filter.h"

namespace conetrack {
namespace {

/// The plan with one batch of views from all round the orbit, since a kernel's speed depends on the angle.
FbpPlan one_batch_of(const FbpPlan& plan, int batch_views) {
    FbpPlan batch = plan;
    const std::size_t views = plan.filter.views.size();
    for (int index = 0; index < batch_views; ++index) {
        const std::size_t view = index * views / batch_views;
        batch.filter.views[index] = plan.filter.views[view];
        batch.backprojection.views[index] = plan.backprojection.views[view];
    }
    return batch;
}

/// Runs kernels on one batch of noise.
class Rig {
public:
    Rig(Gpu& gpu, const FbpPlan& plan, int views, const PanelStore& full_store)
        : gpu_(&gpu),
          plan_(&plan),
          views_(views),
          panel_bytes_(views * full_store.view_bytes()),
          volume_bytes_(plan.backprojection.slice_voxels() * plan.backprojection.size[2] * sizeof(float)),
          line_integrals_(gpu.upload(noise(views * plan.filter.read_pixels(), 1))),
          peak_(gpu.upload(std::vector{1.0F})),
          // A few rows more: mirrored panels of a tiny detector are the taller ones.
          panels_(gpu.allocate(panel_bytes_ + 2 * sizeof(float) * views * full_store.columns)),
          volume_(gpu.allocate(volume_bytes_)),
          stream_(gpu.driver()) {}

    Trial filter(const PanelStore& store, const Parameters& parameters) {
        const CudaRowFilter filter(*gpu_, plan_->filter, store, views_, parameters);
        return time_kernels(*gpu_, stream_, panels_, panel_bytes_, [&] {
            filter.run(stream_, line_integrals_.address(), 0, views_, peak_.address(), panels_.address());
        });
    }

    /// Of the panels that `filter` left.
    Trial backproject(const PanelStore& store, const TiledKernel& kernel) {
        const CudaBackprojector backprojector(*gpu_, plan_->backprojection, store, kernel);
        return time_kernels(*gpu_, stream_, volume_, volume_bytes_, [&] {
            backprojector.run(stream_, panels_.address(), 0, views_, peak_.address(), volume_.address());
        });
    }

private:
    Gpu* gpu_;
    const FbpPlan* plan_;
    int views_;
    std::size_t panel_bytes_;
    std::size_t volume_bytes_;
    DeviceBuffer line_integrals_;
    DeviceBuffer peak_;
    DeviceBuffer panels_;
    DeviceBuffer volume_;
    Stream stream_;
};

}  // namespace

std::vector<TuningResult> tune_cuda_fbp(Gpu& gpu, const TuningStore& tuning, std::size_t budget_bytes,
                                        const FbpPlan& plan, const Progress& progress) {
    const SlabTerms terms = gpu_slab_terms(plan, budget_bytes, gpu.properties(), tuning);
    auto [first, batch_views] = first_slab(plan, terms);
    if (first.slices.gap != 0) {  // The reference cannot fold, so slices from the middle stand in.
        first = SlabRows(plan, false)
                    .slab({.first = first.slices.gap / 2, .count = first.slices.count + first.slices.gap % 2}, true);
    }
    const FbpPlan part{.calibration = {},
                       .filter = filter_of(plan, first),
                       .backprojection = backprojection_of(plan, first),
                       .precision = plan.precision};
    const FbpPlan batch = one_batch_of(part, batch_views);
    const BackprojectionPlan& slab = batch.backprojection;
    const ShadowBounds bounds(part.backprojection);
    const PanelStore store = choose_panel_store(part, slab, bounds, gpu.properties());
    const PanelStore full_store = PanelStore::of(slab.panel, SampleLayout::float32, store.gain);
    Rig rig(gpu, batch, batch_views, full_store);

    const SearchSpace filter_space = CudaRowFilter::search_space(part.filter, gpu.properties());
    const TuningJob filter_job{.build =
                                   [&](const Parameters& parameters) {
                                       gpu.prepare(CudaRowFilter::spec(part.filter, full_store, parameters));
                                   },
                               .run = [&](const Parameters& parameters) { return rig.filter(full_store, parameters); },
                               .reference = rig.filter(full_store, filter_space.default_choice).output,
                               .tolerance = 1e-5};
    std::vector results{search(filter_space, filter_job, progress)};

    const Tiling tiling(slab, bounds, store, gpu.properties());
    if (tiling.has_tile()) {
        rig.filter(full_store, results[0].best);
        const TuningJob tile_job{
            .build = [&](const Parameters& parameters) { gpu.prepare(tiling.kernel(parameters).spec); },
            .run = [&](const Parameters& parameters) { return rig.backproject(store, tiling.kernel(parameters)); },
            .reference =
                rig.backproject(full_store, Tiling(slab, bounds, full_store, gpu.properties()).kernel({})).output,
            // Noise has the steepest slopes there are, so the 8-bit interpolation weights show here at their worst.
            .tolerance = 0.01};
        rig.filter(store, results[0].best);
        results.push_back(search(tiling.search_space(), tile_job, progress));
    }
    return results;
}

}  // namespace conetrack
