#pragma once

#include "kernels/cpu/simd_target.h"
#include "kernels/device.h"

namespace conetrack {

class CpuDevice final : public Device {
public:
    CpuDevice(SimdTarget target, const DeviceOptions& options);

    [[nodiscard]] DeviceInfo info() const override;
    [[nodiscard]] bool has_half_precision() const override { return false; }
    [[nodiscard]] std::size_t memory_budget() override;
    [[nodiscard]] Pace pace() const override;
    FbpReport filtered_backprojection(const FbpPlan& plan, const ProjectionSource& source, VolumeSink& sink,
                                      const Progress& progress) override;
    std::vector<TuningResult> tune(const FbpPlan& plan, const Progress& progress) override;
    [[nodiscard]] std::unique_ptr<ResidentScan> keep(const ProjectionSource& line_integrals,
                                                     const Progress& progress) override;
    ProjectionReport project(const VolumeSource& volume, const ScanGeometry& geometry, VolumeSink& stack,
                             const Progress& progress) override;
    ProjectionReport backproject(const ProjectionSource& views, const ScanGeometry& geometry, const Grid& grid,
                                 VolumeSink& sink, const Progress& progress) override;
    std::vector<TuningResult> tune_projection(const Grid& grid, const ScanGeometry& geometry,
                                              const Progress& progress) override;
    [[nodiscard]] std::unique_ptr<Workspace> workspace() override;
    [[nodiscard]] std::unique_ptr<Correlator> correlator(const CorrelationSizes& sizes, CorrelationForm form) override;
    [[nodiscard]] std::unique_ptr<WindowMatcher> window_matcher(const MatchPlan& plan) override;
};

}  // namespace conetrack
