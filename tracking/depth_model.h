#pragma once

#include <deque>
#include <optional>

#include "core/geometry.h"

namespace conetrack {

struct Position {
    Vector3 lps_mm;
    double depth_sd_mm = 0;  ///< The standard deviation along the ray, which the imager cannot see.
};

/// A line on which the target was seen.
struct Ray {
    Vector3 source_mm;
    Vector3 direction;

    static Ray through(const ViewGeometry& view, const Vector2& px);
};

/// The target's position as a 3D Gaussian, fitted to rays from different angles (Poulsen et al., 2008).
/// Where on its ray the target lies follows from how its motion along the three axes is correlated.
class DepthModel {
public:
    /// Keeps the latest `memory` rays.
    explicit DepthModel(std::size_t memory) : memory_(memory) {}

    void add(const Ray& ray);

    /// Steps of expectation-maximisation, from the last fit.
    void refine(int steps);

    /// None until the rays span enough angle for depth to be observed.
    [[nodiscard]] std::optional<Position> locate(const Ray& ray) const;

private:
    /// A ray as a measurement of the two coordinates across it.
    struct Measurement {
        Eigen::Matrix<double, 2, 3> across;
        Vector2 value_mm;

        explicit Measurement(const Ray& ray);
    };

    [[nodiscard]] Matrix2 precision_of(const Measurement& measurement) const;

    std::size_t memory_;
    std::deque<Measurement> measurements_;
    Vector3 mean_mm_ = Vector3::Zero();
    Matrix3 covariance_mm2_ = 9 * Matrix3::Identity();
    Matrix3 mean_covariance_mm2_ = Matrix3::Zero();
    bool observable_ = false;
};

}  // namespace conetrack
