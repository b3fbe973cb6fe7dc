#include "recon/iterative/survey.h"

#include <oneapi/tbb/parallel_for.h>

#include <algorithm>
#include <cmath>

#include "core/quantile.h"
#include "recon/thinned_scan.h"

namespace conetrack {
namespace {

constexpr int sampled_views = 12;
constexpr float object_share = 0.1F;  ///< Of the thickest part's line integral. Less counts as air.

/// From a mask that is blind to anything linear along rows or columns (Immerkaer 1996).
float noise_of(const Image& view, float thickest) {
    std::vector<float> deviations;
    const Eigen::Array33f mask = Eigen::Vector3f(1, -2, 1) * Eigen::RowVector3f(1, -2, 1) / 6;
    for (Eigen::Index row = 0; row + 2 < view.rows(); row += 2) {
        for (Eigen::Index column = 0; column + 2 < view.cols(); column += 2) {
            const auto square = view.block<3, 3>(row, column);
            if (const float mean = square.mean(); mean > object_share * thickest) {
                deviations.push_back(std::abs((square * mask).sum()) * std::exp(-weight_fading * mean));
            }
        }
    }
    return deviations.empty() ? 0 : deviations_per_median * quantile(deviations, 0.5);
}

/// How many times wider than the field of view a uniform cylinder is, whose shadow falls so from middle to edge.
float widening(const Image& view, Eigen::Index edge, float thickest) {
    std::vector<float> ratios;
    for (Eigen::Index row = 0; row < view.rows(); ++row) {
        const bool is_air = view(row, edge) <= 0.5F * object_share * thickest;
        ratios.push_back(is_air ? 0 : view(row, edge) / view.row(row).maxCoeff());
    }
    const float ratio = std::min(quantile(ratios, 0.95), 0.85F);
    return 1 / std::sqrt(1 - ratio * ratio);
}

}  // namespace

Survey Survey::of(const UprightScan& scan, const Coverage& coverage, const ProjectionSource& source,
                  const FdkOptions& options, double cell_mm) {
    // Detectors spread noise over neighbouring pixels, which single pixels would not show.
    const int most_bin = std::max(std::min(scan.panel.columns, scan.panel.rows) / 8, 1);
    const int bin = std::min(std::max(static_cast<int>(std::lround(cell_mm / coverage.column_pitch_mm)), 2), most_bin);
    const std::vector<int> views = spread_indices(sampled_views, source.shape().views);
    std::vector<float> noises(views.size());
    std::vector<float> widenings(views.size(), 1);
    std::vector<float> attenuations(views.size());
    tbb::parallel_for(std::size_t{0}, views.size(), [&](std::size_t k) {
        Image view = binned_image(read_line_integrals(source, options.calibration, views[k]), bin);
        if (scan.transposed) {
            view.transposeInPlace();
        }
        Image ordered = view;
        const float thickest = std::max(quantile(pixels_of(ordered), 0.99), 0.0F);
        noises[k] = noise_of(view, thickest);
        const UprightPanel& panel = scan.views[views[k]];
        for (const int side : {0, 1}) {
            const double edge_mm = panel.radius_mm * std::sin(panel.weights.fan_rad(side * (scan.panel.columns - 1)));
            if (std::abs(edge_mm) > 0.9 * coverage.radius_mm) {
                widenings[k] = std::max(widenings[k], widening(view, side * (view.cols() - 1), thickest));
            }
        }
        const auto widest = (view > object_share * thickest).rowwise().count().maxCoeff();
        const double width_mm = static_cast<double>(std::max<Eigen::Index>(widest, 1)) /
                                static_cast<double>(view.cols()) * 2 * coverage.radius_mm;
        attenuations[k] = static_cast<float>(thickest / width_mm);
    });
    const double widest = std::ranges::max(widenings);
    return {
        .radius_mm = coverage.radius_mm * (widest > 1 ? 1.15 * widest : least_widening),
        .is_truncated = widest > 1,
        .attenuation_per_mm = quantile(attenuations, 0.5),
        .noise_mm = double{quantile(noises, 0.5)} * bin * std::sqrt(coverage.column_pitch_mm * coverage.row_pitch_mm)};
}

}  // namespace conetrack
