#include "recon/opposite_rays.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "core/numbers.h"
#include "core/quantile.h"
#include "kernels/cpu/parallel.h"
#include "recon/orbit.h"

namespace conetrack {
namespace {

struct Stop {
    double angle_rad;
    int view;
};

/// By angle, with the last repeated before the first and the first after the last.
std::vector<Stop> stops_round(const ScanGeometry& geometry, const Orbit& orbit) {
    std::vector<Stop> stops;
    stops.reserve(geometry.views.size() + 2);
    for (int view = 0; view < geometry.view_count(); ++view) {
        stops.push_back({.angle_rad = orbit.angle_rad(geometry.views[view].source_mm), .view = view});
    }
    std::ranges::sort(stops, {}, &Stop::angle_rad);
    stops.push_back({.angle_rad = stops.front().angle_rad + 2 * pi, .view = stops.front().view});
    const Stop last = stops.end()[-2];
    stops.insert(stops.begin(), {.angle_rad = last.angle_rad - 2 * pi, .view = last.view});
    return stops;
}

double widest_bridged_rad(const std::vector<Stop>& stops) {
    std::vector<float> steps;
    for (std::size_t k = 2; k < stops.size(); ++k) {
        steps.push_back(static_cast<float>(stops[k].angle_rad - stops[k - 1].angle_rad));
    }
    return 2.5 * quantile(steps, 0.7);
}

}  // namespace

OppositeRays::OppositeRays(const ScanGeometry& geometry, double reach_mm, int most_lines) {
    const Orbit orbit = fit_orbit(geometry);
    const std::vector<Stop> stops = stops_round(geometry, orbit);
    const double widest_rad = widest_bridged_rad(stops);
    const auto end_in = [&](int view, double weight, const Vector3& middle_mm) {
        const Vector2 level = geometry.views[view].project(middle_mm);
        return End{
            .view = view,
            .weight = static_cast<float>(weight),
            .level_px = level.cast<float>(),
            .rise_px =
                ((geometry.views[view].project(middle_mm + reach_mm * orbit.axis()) - level) / reach_mm).cast<float>()};
    };
    for (int attempt = 0; attempt < 20 * most_lines && count() < most_lines; ++attempt) {
        // Roberts' sequence spreads any number of attempts evenly over views and distances.
        const auto view = static_cast<int>(std::fmod(attempt * 0.7548776662466927, 1) * geometry.view_count());
        const double distance_mm = (2 * std::fmod(0.5 + attempt * 0.5698402909980532, 1) - 1) * reach_mm;
        const Vector2 source = orbit.radial_mm(geometry.views[view].source_mm);
        const double fan_rad = std::asin(std::clamp(distance_mm / source.norm(), -0.9, 0.9));
        const Vector2 far = Eigen::Rotation2Dd(pi + 2 * fan_rad) * source;
        const double far_rad = std::atan2(far.y(), far.x());
        const auto after = std::ranges::upper_bound(stops.begin() + 1, stops.end() - 1, far_rad, {}, &Stop::angle_rad);
        const double gap_rad = after->angle_rad - after[-1].angle_rad;
        if (gap_rad > widest_rad || gap_rad <= 0) {
            continue;
        }
        const double blend = (far_rad - after[-1].angle_rad) / gap_rad;
        const Vector3 middle_mm = orbit.centre_mm + orbit.frame.leftCols<2>() * (source + far) / 2;
        lines_.push_back({.distance_mm = static_cast<float>(distance_mm),
                          .ends = {end_in(view, 1, middle_mm), end_in(after[-1].view, blend - 1, middle_mm),
                                   end_in(after->view, -blend, middle_mm)}});
    }
    std::ranges::sort(lines_, {}, [](const Line& line) { return std::pair(line.ends[0].view, line.distance_mm); });
}

Eigen::ArrayXf OppositeRays::distances_mm() const {
    return Eigen::ArrayXf::NullaryExpr(count(), [this](Eigen::Index line) { return lines_[line].distance_mm; });
}

Eigen::ArrayXXf OppositeRays::mismatch(const std::vector<Image>& images, const Eigen::Affine2d& image_from_geometry,
                                       const Eigen::ArrayXf& heights_mm, float far_stretch) const {
    constexpr float margin_px = 1;  // Smoothing has no true neighbours there.
    const Eigen::Affine2f map = image_from_geometry.cast<float>();
    const Eigen::Array2f last = 2 * size_of(images.front()).centre_px().cast<float>().array() - margin_px;
    Eigen::ArrayXXf result = Eigen::ArrayXXf::Zero(heights_mm.size(), count());
    for_each_index(count(), [&](int line) {
        for (const End& end : lines_[line].ends) {
            const Eigen::Vector2f level = map * end.level_px;
            const Eigen::Vector2f rise = map.linear() * end.rise_px * (end.weight > 0 ? 1 : far_stretch);
            for (Eigen::Index k = 0; k < heights_mm.size(); ++k) {
                const Eigen::Array2f pixel = level + heights_mm[k] * rise;
                result(k, line) += (pixel >= margin_px).all() && (pixel <= last).all()
                                       ? end.weight * bilinear(images[end.view], pixel.x(), pixel.y())
                                       : std::numeric_limits<float>::quiet_NaN();
            }
        }
    });
    return result.transpose();
}

}  // namespace conetrack
