#include "kernels/correlation/peaks.h"

#include <algorithm>
#include <cmath>
#include <functional>

namespace conetrack {
namespace {

double parabola_top(double before, double at, double after) {
    const double curvature = before - 2 * at + after;
    return curvature < 0 && std::min(before, after) > no_match
               ? std::clamp((before - after) / (2 * curvature), -0.5, 0.5)
               : 0;
}

double gaussian_top(double before, double at, double after) {
    const double least = std::min(before, after);
    // Less the least logarithm, none can pass for `no_match`.
    return least > 0 ? parabola_top(std::log(before / least), std::log(at / least), std::log(after / least))
                     : parabola_top(before, at, after);
}

Peak fitted(const PeakScores& scores, PanelSize map, double (*top)(double, double, double)) {
    const auto is_border = [](int index, int count) { return count > 1 && (index == 0 || index + 1 == count); };
    return {.place = {scores.x + top(scores.left, scores.at, scores.right),
                      scores.y + top(scores.above, scores.at, scores.below)},
            .score = scores.at,
            .on_border = is_border(scores.x, map.columns) || is_border(scores.y, map.rows)};
}

}  // namespace

Peak refine_peak(const PeakScores& scores, PanelSize map) {
    return fitted(scores, map, parabola_top);
}

Peak refine_narrow_peak(const PeakScores& scores, PanelSize map) {
    return fitted(scores, map, gaussian_top);
}

Peak refine_peak(const Image& scores, int x, int y) {
    const PanelSize map = size_of(scores);
    return refine_peak(PeakScores::of(scores, x, y, map.columns, map.rows), map);
}

std::optional<Peak> highest_peak(const Image& scores) {
    const float best = scores.maxCoeff();
    if (best == no_match) {
        return std::nullopt;
    }
    const auto index = std::find(scores.data(), scores.data() + scores.size(), best) - scores.data();
    return refine_peak(scores, static_cast<int>(index % scores.cols()), static_cast<int>(index / scores.cols()));
}

std::vector<Peak> highest_peaks(const Image& scores, int most) {
    std::vector<Peak> peaks;
    for (int y = 1; y + 1 < scores.rows(); ++y) {
        for (int x = 1; x + 1 < scores.cols(); ++x) {
            const float score = scores(y, x);
            if (score > 0 && score > scores(y, x - 1) && score > scores(y - 1, x) &&
                score == scores.block<3, 3>(y - 1, x - 1).maxCoeff()) {
                peaks.push_back(refine_peak(scores, x, y));
            }
        }
    }
    std::ranges::stable_sort(peaks, std::greater(), &Peak::score);
    peaks.resize(std::min<std::size_t>(peaks.size(), most));
    return peaks;
}

}  // namespace conetrack
