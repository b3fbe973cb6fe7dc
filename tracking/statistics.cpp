#include "tracking/statistics.h"

#include <algorithm>
#include <cmath>

#include "tracking/breathing_signal.h"

namespace conetrack {
namespace {

using Values = Eigen::Map<const Eigen::ArrayXd>;

double slope_of(const std::vector<double>& x, const std::vector<double>& y) {
    const Eigen::ArrayXd centred = Values(x.data(), std::ssize(x)) - Values(x.data(), std::ssize(x)).mean();
    return centred.square().sum() > 0 ? (centred * Values(y.data(), std::ssize(y))).sum() / centred.square().sum() : 0;
}

/// Where the values rise through the upper threshold, having been below the lower one.
std::vector<std::size_t> breath_starts(const std::vector<double>& values) {
    const double low = quantile(values, 0.05);
    const double range = quantile(values, 0.95) - low;
    std::vector<std::size_t> starts;
    bool was_low = false;
    for (std::size_t index = 0; index < values.size(); ++index) {
        if (was_low && values[index] > low + 0.6 * range) {
            starts.push_back(index);
            was_low = false;
        }
        was_low = was_low || values[index] < low + 0.4 * range;
    }
    return starts;
}

}  // namespace

double quantile(std::vector<double> values, double share) {
    const auto rank = std::max(std::lround(share * static_cast<double>(values.size())), 1L);
    std::ranges::nth_element(values, values.begin() + rank - 1);
    return values[rank - 1];
}

std::vector<double> along_main_direction(const std::vector<Vector2>& points) {
    const Eigen::Map<const Eigen::Matrix2Xd> all(points.front().data(), 2, std::ssize(points));
    const Eigen::Matrix2Xd centred = all.colwise() - all.rowwise().mean();
    const Matrix2 scatter = centred * centred.transpose();
    const double angle = std::atan2(2 * scatter(0, 1), scatter(0, 0) - scatter(1, 1)) / 2;
    Vector2 direction(std::cos(angle), std::sin(angle));
    direction *= std::abs(direction.y()) > std::abs(direction.x()) && direction.y() < 0 ? -1 : 1;
    const Eigen::RowVectorXd along = direction.transpose() * centred;
    return {along.begin(), along.end()};
}

Breathing::Breathing(const std::vector<double>& times, const std::vector<Vector2>& points) {
    const std::vector<double> values = along_main_direction(points);
    const auto without_drift = [&](double slope) {
        std::vector<double> level(values.size());
        std::ranges::transform(values, times, level.begin(),
                               [&](double value, double time) { return value - slope * time; });
        return level;
    };
    const std::vector<std::size_t> starts = breath_starts(without_drift(slope_of(times, values)));
    std::vector<double> lengths;
    std::vector<double> middles;
    std::vector<double> means;
    for (std::size_t k = 1; k < starts.size(); ++k) {
        const auto count = static_cast<Eigen::Index>(starts[k] - starts[k - 1]);
        lengths.push_back(times[starts[k]] - times[starts[k - 1]]);
        middles.push_back(Values(&times[starts[k - 1]], count).mean());
        means.push_back(Values(&values[starts[k - 1]], count).mean());
    }
    period = lengths.empty() ? std::nullopt : std::optional(quantile(lengths, 0.5));
    // Part of a breath would pass for drift.
    drift = means.size() >= 2 ? std::optional(slope_of(middles, means)) : std::nullopt;
    amplitude = spread_of(without_drift(drift.value_or(0)));
}

ErrorSummary::ErrorSummary(const Eigen::MatrixXd& errors)
    : mean(errors.rowwise().mean()), deviation((errors.colwise() - mean).array().square().rowwise().mean().sqrt()) {
    const Eigen::ArrayXd distances = errors.colwise().norm();
    for (int limit = 1; limit <= 3; ++limit) {
        within_1_2_3[limit - 1] = (distances <= limit).cast<double>().mean();
    }
    percentile_95 = quantile({distances.begin(), distances.end()}, 0.95);
}

}  // namespace conetrack
