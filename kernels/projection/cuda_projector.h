#pragma once

#include <vector>

#include "core/progress.h"
#include "core/volume.h"
#include "kernels/cuda/gpu.h"
#include "kernels/projection/projection.h"
#include "kernels/specialiser/tuning_store.h"

namespace conetrack {

/// A forward projection as the GPU's kernel takes it.
struct ProjectionPlan {
    ProjectionShape shape{};
    Triple<float> spacing_mm;
    std::vector<VoxelView> views;
    bool upright = true;
    int batch_views = 1;

    ProjectionPlan(const Grid& grid, const ScanGeometry& geometry);

    [[nodiscard]] SearchSpace search_space() const;
    [[nodiscard]] KernelSpec spec(const Parameters& parameters) const;
    [[nodiscard]] Launch launch(const Parameters& parameters, int view_count) const;

    [[nodiscard]] std::size_t slice_bytes() const { return sizeof(float) * shape.size_x * shape.size_y; }
    [[nodiscard]] std::size_t view_bytes() const { return sizeof(float) * shape.lines * shape.line_pixels; }
    [[nodiscard]] std::size_t volume_bytes() const { return sizeof(float) * shape.strides().y * (shape.size_y + 3); }
    [[nodiscard]] std::size_t gpu_bytes() const;
};

/// These use the current oneTBB arena.
ProjectionReport project_on_gpu(Gpu& gpu, const TuningStore& tuning, const ProjectionPlan& plan,
                                const VolumeSource& volume, VolumeSink& stack, const Progress& progress);
TuningResult tune_gpu_projection(Gpu& gpu, const ProjectionPlan& plan, const Progress& progress);

}  // namespace conetrack
