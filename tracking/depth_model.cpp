#include "tracking/depth_model.h"

#include <Eigen/Eigenvalues>
#include <Eigen/Geometry>
#include <algorithm>
#include <cmath>

#include "core/numbers.h"

namespace conetrack {
namespace {

constexpr double detection_sd_mm = 0.3;

/// A weak prior of independent motion along each axis, worth this many rays, holds what a short arc leaves open.
constexpr double prior_rays = 2;
constexpr double prior_sd_mm = 2;

constexpr double least_arc_rad = radians(40);
constexpr std::size_t least_rays = 20;

}  // namespace

Ray Ray::through(const ViewGeometry& view, const Vector2& px) {
    return {.source_mm = view.source_mm, .direction = (view.pixel_mm(px) - view.source_mm).normalized()};
}

DepthModel::Measurement::Measurement(const Ray& ray) {
    const Vector3 first = ray.direction.unitOrthogonal();
    across << first.transpose(), ray.direction.cross(first).transpose();
    value_mm = across * ray.source_mm;
}

void DepthModel::add(const Ray& ray) {
    if (measurements_.size() == memory_) {
        measurements_.pop_front();
    }
    measurements_.emplace_back(ray);
}

Matrix2 DepthModel::precision_of(const Measurement& measurement) const {
    return (measurement.across * covariance_mm2_ * measurement.across.transpose() +
            detection_sd_mm * detection_sd_mm * Matrix2::Identity())
        .inverse();
}

void DepthModel::refine(int steps) {
    const auto count = static_cast<double>(measurements_.size());
    Matrix3 seen = Matrix3::Zero();
    for (const Measurement& measurement : measurements_) {
        seen += measurement.across.transpose() * measurement.across;
    }
    // Rays spread evenly over an arc see its middle direction with a mean square of arc^2 / 12.
    const double least_seen =
        Eigen::SelfAdjointEigenSolver<Matrix3>().computeDirect(seen, Eigen::EigenvaluesOnly).eigenvalues()[0];
    observable_ = measurements_.size() >= least_rays && least_seen >= count * least_arc_rad * least_arc_rad / 12;
    for (int step = 0; observable_ && step < steps; ++step) {
        Matrix3 information = Matrix3::Zero();
        Matrix3 surprise = Matrix3::Zero();
        Vector3 pull = Vector3::Zero();
        for (const Measurement& measurement : measurements_) {
            const Eigen::Matrix<double, 3, 2> weighted = measurement.across.transpose() * precision_of(measurement);
            const Vector3 push = weighted * (measurement.value_mm - measurement.across * mean_mm_);
            information += weighted * measurement.across;
            surprise += push * push.transpose();
            pull += push;
        }
        // The mean takes its least-squares step: under plain EM it would creep along the unseen direction.
        const Matrix3 scatter = count * covariance_mm2_ + covariance_mm2_ * (surprise - information) * covariance_mm2_;
        covariance_mm2_ =
            ((scatter + scatter.transpose()) / 2 + prior_rays * prior_sd_mm * prior_sd_mm * Matrix3::Identity()) /
            (count + prior_rays);
        mean_mm_ += information.inverse() * pull;
        // Frames within one breath are far from independent.
        constexpr double frames_a_sample = 10;
        mean_covariance_mm2_ = frames_a_sample * information.inverse();
    }
}

std::optional<Position> DepthModel::locate(const Ray& ray) const {
    if (!observable_) {
        return std::nullopt;
    }
    const Measurement measurement(ray);
    const Eigen::Matrix<double, 3, 2> gain =
        covariance_mm2_ * measurement.across.transpose() * precision_of(measurement);
    const Matrix3 unseen = Matrix3::Identity() - gain * measurement.across;
    const Matrix3 spread = unseen * covariance_mm2_ + unseen * mean_covariance_mm2_ * unseen.transpose();
    return Position{.lps_mm = mean_mm_ + gain * (measurement.value_mm - measurement.across * mean_mm_),
                    .depth_sd_mm = std::sqrt(std::max(ray.direction.dot(spread * ray.direction), 0.0))};
}

}  // namespace conetrack
