#include "tracking/predictor.h"

#include <Eigen/Cholesky>
#include <algorithm>
#include <cmath>

namespace conetrack {
namespace {

constexpr double lag_s = 0.18;
constexpr double memory_s = 30;
constexpr double ridge = 1e-3;

}  // namespace

Predictor::Predictor(double latency_s, double step_s)
    : latency_frames_(latency_s / step_s),
      lag_frames_(std::max(1, static_cast<int>(std::lround(lag_s / step_s)))),
      forgetting_(std::exp(-step_s / memory_s)) {}

std::optional<Predictor::Features> Predictor::features(int age) const {
    if (age + lags * lag_frames_ >= std::ssize(past_)) {
        return std::nullopt;
    }
    Features result;
    result.col(0) = at(age) - sum_ / weight_;
    for (int lag = 1; lag <= lags; ++lag) {
        result.col(lag) = at(age) - at(age + lag * lag_frames_);
    }
    return result;
}

std::optional<Vector3> Predictor::push(const std::optional<Vector3>& position) {
    if (!position) {
        past_.clear();
        return std::nullopt;
    }
    const auto age = static_cast<int>(std::ceil(latency_frames_));
    if (std::ssize(past_) > age + lags * lag_frames_) {
        past_.pop_front();
    }
    past_.push_back(*position);
    sum_ = forgetting_ * sum_ + *position;
    weight_ = forgetting_ * weight_ + 1;
    if (const auto then = features(age); then && age > 0) {
        const Vector3 outcome = at(0) + (age - latency_frames_) * (at(1) - at(0));
        information_ = forgetting_ * information_ + then->transpose() * *then;
        moment_ = forgetting_ * moment_ + then->transpose() * (outcome - at(age));
        ++examples_;
    }
    const auto now = features(0);
    if (!now || examples_ < 3 * lags * lag_frames_) {
        return position;
    }
    auto damped = information_;
    damped.diagonal().array() += ridge * information_.diagonal().mean() + 1e-9;
    return *position + *now * damped.ldlt().solve(moment_);
}

}  // namespace conetrack
