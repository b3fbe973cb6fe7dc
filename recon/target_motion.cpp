#include "recon/target_motion.h"

#include <fmt/format.h>

#include <Eigen/Eigenvalues>
#include <algorithm>
#include <cmath>

#include "core/error.h"

namespace conetrack {
namespace {

/// Leaves of a vector what lies across the ray through a pixel.
Matrix3 across_ray(const ViewGeometry& view, const Vector2& pixel) {
    const Vector3 along = (view.pixel_mm(pixel) - view.source_mm).normalized();
    return Matrix3::Identity() - along * along.transpose();
}

Vector3 nearest_to_rays(const ScanGeometry& geometry, const std::vector<std::optional<Vector2>>& seen_px) {
    Matrix3 normal = Matrix3::Zero();
    Vector3 sum_mm = Vector3::Zero();
    for (std::size_t view = 0; view < seen_px.size(); ++view) {
        if (const std::optional<Vector2>& pixel = seen_px[view]) {
            const Matrix3 across = across_ray(geometry.views[view], *pixel);
            normal += across;
            sum_mm += across * geometry.views[view].source_mm;
        }
    }
    constexpr double least_spread = 0.05;  // That of an arc of 45 degrees.
    const Vector3 spreads = Eigen::SelfAdjointEigenSolver<Matrix3>(normal).eigenvalues();
    if (!(spreads.minCoeff() > least_spread * spreads.maxCoeff())) {
        throw GeometryError("the target was tracked from too few directions to tell where it is");
    }
    return normal.inverse() * sum_mm;
}

bool is_on_panel(const Vector2& pixel, PanelSize panel) {
    return ((pixel - panel.centre_px()).cwiseAbs().array() <= panel.centre_px().array()).all();
}

}  // namespace

TargetMotion::TargetMotion(const ScanGeometry& geometry, const std::vector<std::optional<Vector2>>& seen_px,
                           int longest_bridge)
    : rest_mm(nearest_to_rays(geometry, seen_px)), shifts_mm(seen_px.size(), Vector3::Zero()) {
    const int views = geometry.view_count();
    std::vector<int> found;
    for (int view = 0; view < views; ++view) {
        if (const std::optional<Vector2>& pixel = seen_px[view]) {
            shifts_mm[view] = across_ray(geometry.views[view], *pixel) * (geometry.views[view].source_mm - rest_mm);
            found.push_back(view);
        }
    }
    // Breathing moves no organ so far.
    constexpr double most_rms_mm = 25;
    if (const double rms_mm = rms_shift_mm() * std::sqrt(views / static_cast<double>(found.size()));
        !(rms_mm < most_rms_mm)) {
        throw GeometryError(fmt::format(
            "the track's rays miss one point by {:.0f} mm RMS, so it does not follow one target in this scan", rms_mm));
    }
    for (int view = 0; view < views; ++view) {
        if (seen_px[view]) {
            continue;
        }
        const auto next = std::ranges::upper_bound(found, view);
        const int before = next == found.begin() ? -1 : *std::prev(next);
        const int after = next == found.end() ? views : *next;
        if (!is_on_panel(geometry.views[view].project(rest_mm), geometry.panel)) {
            ++off_panel;
        } else if (after - before - 1 > longest_bridge) {
            ++unbridged;
        } else {
            ++bridged;
            const double share = static_cast<double>(view - before) / (after - before);
            shifts_mm[view] = (1 - share) * shifts_mm[before < 0 ? after : before] +
                              share * shifts_mm[after == views ? before : after];
        }
    }
}

double TargetMotion::rms_shift_mm() const {
    double sum = 0;
    for (const Vector3& shift_mm : shifts_mm) {
        sum += shift_mm.squaredNorm();
    }
    return std::sqrt(sum / static_cast<double>(shifts_mm.size()));
}

}  // namespace conetrack
