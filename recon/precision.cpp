#include "recon/precision.h"

#include <oneapi/tbb/parallel_for.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "kernels/correction/cpu_correction.h"
#include "recon/thinned_scan.h"

namespace conetrack {
namespace {

constexpr int sampled_views = 5;

/// The error of one update relative to the filtered value: storage, weights, arithmetic and the 8-bit fraction.
constexpr double relative_error = 1e-3;

/// Between neighbours along the filtered direction.
double mean_square_step(const Image& view, bool transposed) {
    const auto [columns, rows] = size_of(view);
    const double sum = transposed ? (view.topRows(rows - 1) - view.bottomRows(rows - 1)).square().sum()
                                  : (view.leftCols(columns - 1) - view.rightCols(columns - 1)).square().sum();
    return sum / static_cast<double>(view.size());
}

}  // namespace

double half_precision_error(const FbpPlan& plan, const ProjectionSource& source) {
    const int views = source.shape().views;
    std::array<double, sampled_views> squares{};
    tbb::parallel_for(0, sampled_views, [&](int k) {
        Image view = read_line_integrals(source, plan.calibration, k * views / sampled_views);
        CpuCorrection(fastest_simd_target(), plan.correction).run(pixels_of(view));
        squares.at(k) = mean_square_step(view, plan.filter.transposed);
    });
    double scales = 0;
    for (const ViewWeights& view : plan.filter.views) {
        scales += view.scale * view.scale;
    }
    // The ramp's gain is about that of a step divided by 5. Two views share each line, or one of two has it alone.
    const double share = plan.filter.redundancy.kind == Redundancy::Kind::full ? 0.5 : 0.8;
    return relative_error * share * std::sqrt(scales * std::ranges::max(squares)) / 5;
}

Precision sufficient_precision(const FbpPlan& plan, const ProjectionSource& source) {
    constexpr double quarter_hu_per_mm = 5e-6;
    return half_precision_error(plan, source) < quarter_hu_per_mm ? Precision::half : Precision::full;
}

}  // namespace conetrack
