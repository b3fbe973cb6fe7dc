#include "kernels/slices/cpu_resident_scan.h"

#include <fmt/format.h>
#include <oneapi/tbb/enumerable_thread_specific.h>

#include "core/stopwatch.h"
#include "kernels/correction/cpu_correction.h"
#include "kernels/cpu/parallel.h"
#include "kernels/row_filter/cpu_row_filter.h"

namespace conetrack {
namespace {

class CpuResidentScan final : public ResidentScan {
public:
    CpuResidentScan(SimdTarget target, const ProjectionSource& line_integrals, const Progress& progress)
        : target_(target),
          shape_(line_integrals.shape()),
          values_(shape_.views * shape_.panel.pixels() + CpuRowFilter::overread),
          report_{.variant = fmt::format("slices, float32, {}", name_of(target))} {
        for_each_index(shape_.views, "Loading", progress,
                       [&](int view) { line_integrals.read_as_float(view, pixels_of_view(view)); });
    }

    void filter(const CorrectionPlan& correction, const RowFilterPlan& plan, const Progress& progress) override {
        const PanelSize size{.columns = plan.filtered_columns, .rows = plan.panel.rows};
        if (!panels_ || panels_->stack().panel != size) {
            panels_.reset();
            panels_ = std::make_unique<ColumnPanels>(size, shape_.views);
        }
        struct Stages {
            Buffer<float> corrected;
            CpuCorrection correction;
            CpuRowFilter filter;
        };
        tbb::enumerable_thread_specific<Stages> stages([&] {
            return Stages{.corrected = Buffer<float>(shape_.panel.pixels() + CpuRowFilter::overread),
                          .correction = CpuCorrection(target_, correction),
                          .filter = CpuRowFilter(target_, plan)};
        });
        for_each_index(shape_.views, [&](int view) {
            progress.throw_if_cancelled();
            Stages& own = stages.local();
            if (!correction.is_empty()) {
                std::ranges::copy(pixels_of_view(view), own.corrected.data());
                own.correction.run(own.corrected.span());
            }
            own.filter.run(view, correction.is_empty() ? pixels_of_view(view).data() : own.corrected.data(), *panels_,
                           view);
        });
    }

    SliceImages backproject(const BackprojectionPlan& plan, const VoxelIndex& through,
                            const Progress& progress) override {
        const Stopwatch stopwatch;
        SliceImages images;
        for (int axis = 0; axis < 3; ++axis) {
            const BackprojectionPlan plane = plan.part(axis, through.at(axis), 1);
            CpuBackprojector backprojector(target_, plane);
            backprojector.add(*panels_, 0, shape_.views, progress);
            Volume volume({.size = plane.size});
            backprojector.write(volume, 0);
            images.at(axis) = slice_of(volume, axis, 0);
        }
        report_.backprojection_seconds = stopwatch.seconds();
        return images;
    }

    [[nodiscard]] FbpReport report() const override { return report_; }

private:
    std::span<float> pixels_of_view(int view) {
        return values_.span().subspan(view * shape_.panel.pixels(), shape_.panel.pixels());
    }

    SimdTarget target_;
    StackShape shape_;
    Buffer<float> values_;
    std::unique_ptr<ColumnPanels> panels_;
    FbpReport report_;
};

}  // namespace

std::unique_ptr<ResidentScan> keep_on_cpu(SimdTarget target, const ProjectionSource& line_integrals,
                                          const Progress& progress) {
    return std::make_unique<CpuResidentScan>(target, line_integrals, progress);
}

}  // namespace conetrack
