#include "recon/precision.h"

#include <oneapi/tbb/parallel_for.h>

#include <algorithm>
#include <array>
#include <cmath>

namespace conetrack {
namespace {

constexpr int sampled_views = 5;

/// The error of one update relative to the filtered value: storage, weights, arithmetic and the 8-bit fraction.
constexpr double relative_error = 1e-3;

/// Between neighbours along the filtered direction, on every fourth line.
double mean_square_step(const RawView<float>& view, bool transposed) {
    const int length = transposed ? view.rows : view.columns;
    const int lines = transposed ? view.columns : view.rows;
    double sum = 0;
    double count = 1;
    for (int line = std::min(2, lines - 1); line < lines; line += 4) {
        float previous = 0;
        for (int place = 0; place < length; ++place) {
            const float value = transposed ? view.line_integral(line, place) : view.line_integral(place, line);
            if (const float step = value - previous; place > 0 && is_usable(step)) {
                sum += step * step;
                ++count;
            }
            previous = value;
        }
    }
    return sum / count;
}

}  // namespace

double half_precision_error(const FbpPlan& plan, const ProjectionSource& source) {
    const StackShape shape = source.shape();
    std::array<double, sampled_views> squares{};
    tbb::parallel_for(0, sampled_views, [&](int k) {
        const std::vector<float> pixels = source.read_as_float(k * shape.views / sampled_views);
        squares.at(k) =
            mean_square_step(plan.calibration.applied_to(pixels.data(), shape.panel), plan.filter.transposed);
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
