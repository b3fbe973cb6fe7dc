#pragma once

#include "core/image.h"
#include "core/volume.h"
#include "kernels/backprojection/cpu_backprojector.h"
#include "kernels/projection/projection.h"

namespace conetrack {

class CpuProjector {
public:
    /// Copies the volume, using the current oneTBB arena.
    CpuProjector(SimdTarget target, const Volume& volume);

    [[nodiscard]] Image project(const ViewGeometry& view, PanelSize panel) const;

private:
    // These take views in voxel indices, and give sums over the planes of each ray's main axis, divided by the ray's
    // extent along that axis.
    void sum_upright(const ViewGeometry& view, int first_column, Image& sums) const;
    [[nodiscard]] float sum_ray(const Vector3& source, const Vector3& ray) const;

    SimdTarget target_;
    Grid grid_;
    ColumnPanels planes_;  ///< A panel for each y, with a column for each x.
};

ProjectionReport project_on_cpu(SimdTarget target, const Volume& volume, const ScanGeometry& geometry,
                                VolumeSink& stack, const Progress& progress);

}  // namespace conetrack
