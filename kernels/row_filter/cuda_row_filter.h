#pragma once

#include <memory>

#include "kernels/backprojection/panel_store.h"
#include "kernels/cuda/gpu.h"
#include "kernels/row_filter/row_filter_plan.h"
#include "kernels/specialiser/tuner.h"

namespace conetrack {

class CudaRowFilter {
public:
    static KernelSpec spec(const RowFilterPlan& plan, const PanelStore& store, const Parameters& parameters);
    static SearchSpace search_space(const RowFilterPlan& plan, const GpuProperties& gpu);
    static std::size_t memory_bytes(const RowFilterPlan& plan, int batch_views, const Parameters& parameters);

    CudaRowFilter(Gpu& gpu, const RowFilterPlan& plan, const PanelStore& store, int batch_views,
                  const Parameters& parameters);

    /// Filters `views` views of line integrals, the first of which is the plan's `first_view`, into `panels`.
    void run(const Stream& stream, CUdeviceptr line_integrals, int first_view, int views, CUdeviceptr peak,
             CUdeviceptr panels) const;

    /// `run` is fastest for a multiple of this many views.
    [[nodiscard]] int chunk_views() const { return chunk_views_; }

private:
    [[nodiscard]] Launch launch_over(int columns, int rows, int views) const;

    RowFilterShape shape_;
    Redundancy redundancy_;
    PanelStore store_;
    int block_threads_;
    int rows_per_thread_;
    int chunk_views_;
    Kernel resample_;
    Kernel weigh_;
    Kernel multiply_;
    Kernel pack_;
    std::shared_ptr<const FftPlan> fft_;
    DeviceBuffer views_;
    DeviceBuffer response_;
    DeviceBuffer upright_;
    DeviceBuffer spectra_;
};

}  // namespace conetrack
