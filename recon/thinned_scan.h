#pragma once

#include <vector>

#include "core/image.h"
#include "kernels/line_integrals/line_integrals.h"

namespace conetrack {

/// At most `wanted` indices below `all`, evenly spread. The first and the last stay, so a short scan keeps its arc.
std::vector<int> spread_indices(int wanted, int all);

/// Some of a scan's views, with pixels binned.
struct Sampling {
    std::vector<int> views;
    int column_bin = 1;
    int row_bin = 1;

    [[nodiscard]] PanelSize panel(PanelSize whole) const {
        return {.columns = whole.columns / column_bin, .rows = whole.rows / row_bin};
    }
    [[nodiscard]] ScanGeometry geometry(const ScanGeometry& whole) const;
};

/// The source and the calibration must outlive it.
class ThinnedLineIntegrals final : public ProjectionSource {
public:
    ThinnedLineIntegrals(const ProjectionSource& source, const PixelCalibration& calibration, Sampling sampling);

    [[nodiscard]] StackShape shape() const override;
    void read_view(int view, std::span<std::byte> pixels) const override;

private:
    const ProjectionSource* source_;
    const PixelCalibration* calibration_;
    Sampling sampling_;
};

}  // namespace conetrack
