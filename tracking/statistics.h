#pragma once

#include <optional>
#include <vector>

#include "core/geometry.h"

namespace conetrack {

/// The value at the 1-based rank round(share * n), as the MATCH challenge's scorer takes it. `values` is not empty.
double quantile(std::vector<double> values, double share);

/// Each point's distance from their mean along the direction in which they spread most.
std::vector<double> along_main_direction(const std::vector<Vector2>& points);

/// Along the main direction of motion, in the units of the points and times.
struct Breathing {
    double amplitude = 0;         ///< From the 5th to the 95th percentile, without the drift.
    std::optional<double> drift;  ///< The slope of a line through the means of two or more whole breaths.
    std::optional<double> period;

    /// Needs at least one point.
    Breathing(const std::vector<double>& times, const std::vector<Vector2>& points);
};

/// Errors are tracked minus true, with a column for each frame that has both.
struct ErrorSummary {
    Eigen::VectorXd mean;
    Eigen::VectorXd deviation;
    Eigen::Vector3d within_1_2_3;  ///< Shares by Euclidean distance.
    double percentile_95 = 0;

    explicit ErrorSummary(const Eigen::MatrixXd& errors);
};

}  // namespace conetrack
