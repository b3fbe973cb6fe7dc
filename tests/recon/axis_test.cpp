#include <gtest/gtest.h>

#include <cmath>
#include <random>

#include "core/numbers.h"
#include "datasets/simulated_scan.h"
#include "recon/axis_finder.h"
#include "tests/support/scans.h"

namespace conetrack {
namespace {

constexpr PanelSize panel{.columns = 256, .rows = 160};
constexpr double pitch_mm = 1.55;

struct Orbits {
    std::string label;
    int views;
    double arc_deg;
    double offset_px;

    friend std::ostream& operator<<(std::ostream& stream, const Orbits& orbits) { return stream << orbits.label; }
};

/// A body and a few lumps, none of them centred.
Phantom random_phantom(std::mt19937& random) {
    const auto between = [&](double low, double high) { return std::uniform_real_distribution(low, high)(random); };
    std::vector<Ellipsoid> shapes{
        {{between(-8, 8), between(-8, 8), 0}, {between(85, 105), between(65, 85), between(70, 400)}, 0.02}};
    for (int lump = 0; lump < 8; ++lump) {
        shapes.push_back({{between(-50, 50), between(-40, 40), between(-50, 50)},
                          {between(5, 18), between(5, 18), between(5, 18)},
                          between(-0.012, 0.02)});
    }
    return Phantom(shapes);
}

/// The pixels as RTK's parameters place them, with no use of the product's own correction.
ScanGeometry misaligned(std::vector<GantryPose> poses, double offset_px, double tilt_deg) {
    for (GantryPose& pose : poses) {
        pose.panel_offset_x_mm = -offset_px * pitch_mm;
        pose.in_plane_deg = tilt_deg;
    }
    return make_geometry(poses, PanelLayout::centred(panel, pitch_mm));
}

StatedGeometry nominal(const std::vector<GantryPose>& poses) {
    return {.geometry = misaligned(poses, 0, 0), .pivot_px = panel.centre_px()};
}

class AxisFinder : public testing::TestWithParam<Orbits> {};

TEST_P(AxisFinder, FindsOffsetTiltAndDirection) {
    const auto [label, views, arc_deg, usual_px] = GetParam();
    for (std::uint32_t seed = 0; seed < 6; ++seed) {
        std::mt19937 random(seed);
        const auto about = [&](double reach) { return std::uniform_real_distribution(-reach, reach)(random); };
        const double offset_px = (seed % 4 < 2 ? 1 : -1) * usual_px + about(8);
        const double tilt_deg = about(2);
        const double start_deg = about(180);
        const bool reverse = seed % 2 == 1;
        const SimulatedScan scan(
            seed == 0 ? Phantom::named("thorax") : random_phantom(random),
            misaligned(circle(views, reverse ? -arc_deg : arc_deg, start_deg), offset_px, tilt_deg),
            seed % 3 == 0 ? 0 : 3e4, seed);
        const FoundAxis found = find_axis(nominal(circle(views, arc_deg, start_deg)), scan, {}).value_or(FoundAxis());
        SCOPED_TRACE(seed);
        EXPECT_NEAR(found.correction.offset_px, offset_px, 0.1);
        EXPECT_NEAR(found.correction.tilt_deg, tilt_deg, degrees(0.1 / panel.centre_px().y()));
        EXPECT_EQ(found.correction.reverse, reverse);
    }
}

INSTANTIATE_TEST_SUITE_P(Scans, AxisFinder,
                         testing::Values(Orbits{"full", 180, 360, 0}, Orbits{"short", 200, 200, 0},
                                         Orbits{"half_fan", 240, 360, 100}),
                         testing::PrintToStringParamName());

TEST(AxisSearch, LeavesTheDirectionOfARoundObject) {
    const Phantom ball({{Vector3::Zero(), Vector3::Constant(70), 0.02}});
    for (const double arc_deg : {360, 200}) {
        const SimulatedScan scan(ball, misaligned(circle(120, arc_deg), 3.3, 0), 1e4);
        const FoundAxis found = find_axis(nominal(circle(120, arc_deg)), scan, {}).value_or(FoundAxis());
        EXPECT_NEAR(found.correction.offset_px, 3.3, 0.1);
        EXPECT_FALSE(found.correction.reverse);
        EXPECT_FALSE(found.direction_is_clear);
    }
}

TEST(AxisSearch, FindsAPlainCylinderInAHalfFan) {
    const Phantom cylinder({{Vector3::Zero(), {150, 150, 5000}, 0.02}});
    for (const double photons : {0.0, 1e6}) {
        const SimulatedScan scan(cylinder, misaligned(circle(120), 101.4, 0), photons);
        EXPECT_NEAR(find_axis(nominal(circle(120)), scan, {}).value_or(FoundAxis()).correction.offset_px, 101.4, 0.1);
    }
}

TEST(AxisSearch, FindsNothingInAir) {
    for (const double photons : {0.0, 1e4}) {
        const StatedGeometry stated = nominal(circle(90));
        EXPECT_FALSE(find_axis(stated, SimulatedScan(Phantom({}), stated.geometry, photons), {}).has_value());
    }
}

}  // namespace
}  // namespace conetrack
