#pragma once

#include "core/image.h"
#include "core/volume.h"
#include "kernels/backprojection/cpu_backprojector.h"
#include "kernels/projection/projection.h"

namespace conetrack {

// These take a view in voxel indices. The adjoint must make the same choices.

/// Whether all rays of a column cross the same planes of x or y.
bool is_summed_by_columns(const ViewGeometry& indexed, PanelSize panel);

/// Which of the two. Neighbouring columns decide together.
int main_axis_of_column(const ViewGeometry& indexed, int column);

ViewGeometry with_rising_rows(const ViewGeometry& indexed, PanelSize panel);

class CpuProjector {
public:
    /// Copies the volume, using the current oneTBB arena.
    CpuProjector(SimdTarget target, const VolumeSource& volume);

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

ProjectionReport project_on_cpu(SimdTarget target, const VolumeSource& volume, const ScanGeometry& geometry,
                                VolumeSink& stack, const Progress& progress);

}  // namespace conetrack
