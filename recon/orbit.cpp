#include "recon/orbit.h"

#include <Eigen/Eigenvalues>
#include <Eigen/Geometry>
#include <cmath>

#include "core/error.h"
#include "core/numbers.h"

namespace conetrack {
namespace {

Matrix3 frame_about(Vector3 axis) {
    Eigen::Index largest = 0;
    axis.cwiseAbs().maxCoeff(&largest);
    axis *= std::copysign(1.0, axis[largest]);
    if (axis.z() > std::cos(radians(1))) {
        return Matrix3::Identity();
    }
    const Vector3 start = largest == 0 ? Vector3::UnitY() : Vector3::UnitX();
    const Vector3 first = (start - start.dot(axis) * axis).normalized();
    Matrix3 frame;
    frame << first, axis.cross(first), axis;
    return frame;
}

}  // namespace

Orbit fit_orbit(const ScanGeometry& geometry) {
    Vector3 mean = Vector3::Zero();
    for (const ViewGeometry& view : geometry.views) {
        mean += view.source_mm / geometry.view_count();
    }
    Matrix3 scatter = Matrix3::Zero();
    for (const ViewGeometry& view : geometry.views) {
        scatter += (view.source_mm - mean) * (view.source_mm - mean).transpose() / geometry.view_count();
    }
    Eigen::SelfAdjointEigenSolver<Matrix3> spread;
    spread.computeDirect(scatter);
    if (spread.eigenvalues()[1] <= 1e-9 * (spread.eigenvalues()[2] + mean.squaredNorm())) {
        throw GeometryError(
            "the views cover too small an angle to reconstruct: the source hardly moves round the object");
    }
    Orbit orbit{.frame = frame_about(spread.eigenvectors().col(0)), .centre_mm = mean};

    // Kasa's fit: |p|^2 = 2 p.c + constant, with p measured from the mean.
    Matrix2 normal = Matrix2::Zero();
    Vector2 moment = Vector2::Zero();
    Eigen::AlignedBox1d heights;
    for (const ViewGeometry& view : geometry.views) {
        const Vector2 point = orbit.radial_mm(view.source_mm);
        normal += 2 * point * point.transpose();
        moment += point * point.squaredNorm();
        heights.extend(Eigen::Matrix<double, 1, 1>(spread.eigenvectors().col(0).dot(view.source_mm)));
    }
    orbit.centre_mm += orbit.frame.leftCols<2>() * (normal.inverse() * moment);
    orbit.travel_mm = heights.sizes()[0];
    return orbit;
}

}  // namespace conetrack
