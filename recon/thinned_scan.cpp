#include "recon/thinned_scan.h"

#include <algorithm>
#include <cstdint>
#include <utility>

namespace conetrack {

std::vector<int> spread_indices(int wanted, int all) {
    std::vector<int> indices(std::min(wanted, all));
    for (std::int64_t k = 1; k < std::ssize(indices); ++k) {
        indices[k] = static_cast<int>(k * (all - 1) / (std::ssize(indices) - 1));
    }
    return indices;
}

ScanGeometry Sampling::geometry(const ScanGeometry& whole) const {
    const Vector2 bins(column_bin, row_bin);
    ScanGeometry result{.panel = panel(whole.panel), .views = {}};
    for (const int view : views) {
        result.views.push_back(whole.views[view].resampled((bins - Vector2::Ones()) / 2, bins.asDiagonal()));
    }
    return result;
}

ThinnedLineIntegrals::ThinnedLineIntegrals(const ProjectionSource& source, const PixelCalibration& calibration,
                                           Sampling sampling)
    : source_(&source), calibration_(&calibration), sampling_(std::move(sampling)) {}

StackShape ThinnedLineIntegrals::shape() const {
    return {.panel = sampling_.panel(source_->shape().panel), .views = static_cast<int>(sampling_.views.size())};
}

void ThinnedLineIntegrals::read_view(int view, std::span<std::byte> pixels) const {
    const auto [columns, rows] = shape().panel;
    Eigen::Map<Image>(reinterpret_cast<float*>(pixels.data()), rows, columns) = binned_image(
        read_line_integrals(*source_, *calibration_, sampling_.views[view]), sampling_.column_bin, sampling_.row_bin);
}

}  // namespace conetrack
