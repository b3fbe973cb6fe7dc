#include "tests/support/scans.h"

#include <oneapi/tbb/parallel_for.h>

#include <cmath>
#include <random>

#include "core/numbers.h"

namespace conetrack {
namespace {

auto as_doubles(std::span<const float> values) {
    return Eigen::Map<const Eigen::ArrayXf>(values.data(), std::ssize(values)).cast<double>();
}

}  // namespace

std::vector<GantryPose> circle(int views, double arc_deg, double first_deg) {
    return circular_orbit({.source_to_axis_mm = 1000, .source_to_panel_mm = 1500, .gantry_deg = first_deg}, views,
                          arc_deg / views);
}

ScanGeometry on_test_panel(const std::vector<GantryPose>& poses, PanelSize panel) {
    return make_geometry(poses, PanelLayout::centred(panel, 396.0 / panel.columns));
}

std::vector<GantryPose> wobbly_circle(int views) {
    std::vector<GantryPose> poses = circle(views, -360, 77);
    for (GantryPose& pose : poses) {
        const double flex = std::cos(radians(pose.gantry_deg));
        pose.panel_offset_x_mm = -3 + 2 * flex;
        pose.panel_offset_y_mm = 5 - flex;
        pose.source_offset_x_mm = -2;
        pose.source_offset_y_mm = 1.5 * flex;
        pose.in_plane_deg = -2.5 + 0.4 * flex;
        pose.out_of_plane_deg = 0.6 * flex;
    }
    return poses;
}

std::vector<float> project_all(const Phantom& phantom, const ScanGeometry& geometry) {
    const std::size_t pixels = geometry.panel.pixels();
    std::vector<float> stack(pixels * geometry.views.size());
    tbb::parallel_for(0, geometry.view_count(), [&](int view) {
        phantom.project(geometry.views[view], geometry.panel, std::span(stack).subspan(view * pixels, pixels));
    });
    return stack;
}

Volume noise_on(const Grid& grid, unsigned seed) {
    std::mt19937 random(seed);
    Volume noise(grid);
    std::ranges::generate(noise.values(), [&] { return std::normal_distribution<float>()(random); });
    return noise;
}

double rms_difference(std::span<const float> a, std::span<const float> b) {
    return std::sqrt((as_doubles(a) - as_doubles(b)).square().mean());
}

double largest_difference(std::span<const float> a, std::span<const float> b) {
    return (as_doubles(a) - as_doubles(b)).abs().maxCoeff<Eigen::PropagateNaN>();
}

}  // namespace conetrack
