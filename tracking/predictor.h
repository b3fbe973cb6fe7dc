#pragma once

#include <deque>
#include <optional>

#include "core/grid.h"

namespace conetrack {

/// Predicts a position one latency ahead, by ridge regression on its own recent past.
/// Until there is enough past to fit, and just after a gap, it repeats the last position.
class Predictor {
public:
    Predictor(double latency_s, double step_s);

    /// One call for each frame, with no position where the target was lost.
    std::optional<Vector3> push(const std::optional<Vector3>& position);

private:
    static constexpr int lags = 6;
    using Features = Eigen::Matrix<double, 3, lags + 1>;

    /// Of the position `age` frames ago: how it differs from earlier ones, and from the long-run mean.
    [[nodiscard]] std::optional<Features> features(int age) const;
    [[nodiscard]] const Vector3& at(int age) const { return past_[past_.size() - 1 - age]; }

    double latency_frames_;
    int lag_frames_;
    double forgetting_;
    std::deque<Vector3> past_;  ///< Without gaps.
    Vector3 sum_ = Vector3::Zero();
    double weight_ = 0;
    int examples_ = 0;
    Eigen::Matrix<double, lags + 1, lags + 1> information_ = decltype(information_)::Zero();
    Eigen::Matrix<double, lags + 1, 1> moment_ = decltype(moment_)::Zero();
};

}  // namespace conetrack
