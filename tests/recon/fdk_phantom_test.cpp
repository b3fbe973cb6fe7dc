// Exact projections of an asymmetric phantom, against the phantom itself.
#include <gmock/gmock.h>

#include <Eigen/Geometry>
#include <algorithm>
#include <cmath>

#include "core/numbers.h"
#include "datasets/simulated_scan.h"
#include "recon/grid_fit.h"
#include "recon/precision.h"
#include "tests/support/devices.h"
#include "tests/support/scans.h"

namespace conetrack {
namespace {

constexpr double ball_radius_mm = 12;

struct Body {
    double radius_mm = 105;
    std::array<Vector3, 2> balls{Vector3(48, -21, 9), Vector3(-15, 40, -12)};

    [[nodiscard]] Phantom phantom() const {
        std::vector<Ellipsoid> shapes{{.centre_mm = Vector3::Zero(),
                                       .half_axes_mm = {radius_mm, 0.8 * radius_mm, 5000},
                                       .added_per_mm = water_per_mm}};
        for (const Vector3& centre : balls) {
            shapes.push_back({.centre_mm = centre,
                              .half_axes_mm = Vector3::Constant(ball_radius_mm),
                              .added_per_mm = 0.6 * water_per_mm});
        }
        return Phantom(shapes);
    }
};

struct Score {
    double bias_hu = 0;
    double rmse_hu = 0;
    double shift_mm = 0;
};

/// Errors away from edges and within 100 mm of the axis, and the worst displacement of a ball.
Score score(const Volume& volume, const Body& body, const Matrix3& body_from_world = Matrix3::Identity()) {
    const Grid& grid = volume.grid();
    Vector3 errors = Vector3::Zero();  // Count, sum, sum of squares.
    std::array moments{Eigen::Vector4d::Zero().eval(), Eigen::Vector4d::Zero().eval()};
    for (int voxel = 0; voxel < std::ssize(volume.values()); ++voxel) {
        const int row = voxel / grid.size[0];
        const int slice = row / grid.size[1];
        const Vector3 point =
            body_from_world * grid.position_mm(Vector3(voxel % grid.size[0], row % grid.size[1], slice));
        double added = volume.values()[voxel] - water_per_mm;
        bool flat = std::hypot(point.x(), point.y() / 0.8) < std::min(body.radius_mm - 10, 100.0);
        for (std::size_t ball = 0; ball < moments.size(); ++ball) {
            const double outside_mm = (point - body.balls.at(ball)).norm() - ball_radius_mm;
            moments.at(ball) += outside_mm < 4 ? (added * point.homogeneous()).eval() : Eigen::Vector4d::Zero();
            added -= outside_mm < 0 ? 0.6 * water_per_mm : 0;
            flat = flat && std::abs(outside_mm) > 4;
        }
        errors += flat ? Vector3(1, added, added * added) : Vector3::Zero();
    }
    return {.bias_hu = to_hu(errors[1] / errors[0]),
            .rmse_hu = to_hu(std::sqrt(errors[2] / errors[0])),
            .shift_mm = std::max((moments[0].hnormalized() - body.balls[0]).norm(),
                                 (moments[1].hnormalized() - body.balls[1]).norm())};
}

std::vector<GantryPose> with_offset(std::vector<GantryPose> poses, double offset_mm) {
    for (GantryPose& pose : poses) {
        pose.panel_offset_x_mm += offset_mm;
    }
    return poses;
}

class FdkPhantom : public OnEveryDevice {
protected:
    void expect_accurate(const ScanGeometry& geometry, const Body& body = {}) {
        const std::vector<float> stack = project_all(body.phantom(), geometry);
        const ArraySource source(geometry.panel, stack);
        const Volume volume = reconstruct(geometry, source, grid);
        expect_good(score(volume, body));
        expect_same_as_cpu(volume, geometry, source);
    }

    static void expect_good(const Score& found) {
        EXPECT_LT(std::abs(found.bias_hu), 1.5);
        EXPECT_LT(found.rmse_hu, 9);
        EXPECT_LT(found.shift_mm, 0.1);
    }

    static void expect_same_as_cpu(const Volume& volume, const ScanGeometry& geometry, const ProjectionSource& source) {
        Volume expected(volume.grid());
        fdk(*open_device({.name = "cpu"}).device, geometry, source, volume.grid(), expected);
        EXPECT_LT(to_hu(rms_difference(volume.values(), expected.values())), is_half() ? 0.5 : 0.05);
    }

    Grid grid = Grid::centred({120, 101, 33}, {1.9, 2, 1.8}, {2, -3, 0});
};

TEST_P(FdkPhantom, FullCircle) {
    expect_accurate(on_test_panel(circle(300, 360, 200)));
}

TEST_P(FdkPhantom, ShortScansInBothDirections) {
    expect_accurate(on_test_panel(with_offset(circle(220, 200, 300), 0.3)));
    expect_accurate(on_test_panel(circle(280, -270, 45)));
}

TEST_P(FdkPhantom, OffsetPanelsOnBothSides) {
    expect_accurate(on_test_panel(with_offset(circle(400), 150)), {.radius_mm = 170});
    expect_accurate(on_test_panel(with_offset(wobbly_circle(400), -140)), {.radius_mm = 170});
    expect_accurate(on_test_panel(with_offset(circle(300), 25)), {.radius_mm = 135});
}

TEST_P(FdkPhantom, WobblyOrbit) {
    expect_accurate(on_test_panel(wobbly_circle(300)));
}

TEST_P(FdkPhantom, UnevenRepeatedAndShuffledViews) {
    std::vector<GantryPose> poses = circle(400, 400 * 137.50776);
    for (GantryPose& pose : poses) {
        pose.gantry_deg += 20 * std::sin(radians(pose.gantry_deg));
    }
    std::copy_n(std::vector(poses).begin(), 60, std::back_inserter(poses));
    expect_accurate(on_test_panel(poses));
}

TEST_P(FdkPhantom, ImagesStoredInAnyOrientation) {
    for (const Matrix2& way : {Matrix2{{-1, 0}, {0, -1}}, Matrix2{{0, 1}, {1, 0}}, Matrix2{{0, 1}, {-1, 0}}}) {
        const PanelSize panel =
            way(0, 0) == 0 ? PanelSize{.columns = 63, .rows = 191} : PanelSize{.columns = 191, .rows = 63};
        expect_accurate(make_geometry(circle(240, 210), PanelLayout::centred(panel, Matrix2(2.06 * way))));
        expect_accurate(make_geometry(wobbly_circle(300), PanelLayout::centred(panel, Matrix2(2.06 * way))));
    }
}

TEST_P(FdkPhantom, AnOrbitAboutAnotherAxis) {
    ScanGeometry geometry = on_test_panel(circle(300));
    const std::vector<float> stack = project_all(Body().phantom(), geometry);
    const Matrix3 turn = Eigen::AngleAxisd(radians(70), Vector3(1, 2, 0).normalized()).toRotationMatrix();
    for (ViewGeometry& view : geometry.views) {
        view = {.source_mm = turn * view.source_mm,
                .first_pixel_mm = turn * view.first_pixel_mm,
                .column_step_mm = turn * view.column_step_mm,
                .row_step_mm = turn * view.row_step_mm};
    }
    const UprightScan scan(geometry);
    const Grid turned =
        fit_grid(scan.orbit, Coverage(scan), {.size = {{120, 120, 33}}, .spacing_mm = Vector3::Constant(1.8)});
    expect_good(score(reconstruct(geometry, ArraySource(geometry.panel, stack), turned), {}, turn.transpose()));
}

TEST_P(FdkPhantom, ExtensionRemovesMostOfTheTruncationError) {
    const ScanGeometry geometry = on_test_panel(circle(200));
    const Body wide{.radius_mm = 190};
    const SimulatedScan source(wide.phantom(), geometry);
    const Volume extended = reconstruct(geometry, source, grid);
    const double plain_hu =
        score(reconstruct(geometry, source, grid, {.extend = false, .calibration = {}}), wide).rmse_hu;
    EXPECT_GT(plain_hu, 100);
    EXPECT_LT(score(extended, wide).rmse_hu, plain_hu / 5);
    expect_same_as_cpu(extended, geometry, source);
}

TEST_P(FdkPhantom, KeepsItsPrecisionBesideMetalByDefault) {
    const Grid near_metal = Grid::centred({160, 128, 32}, Vector3::Constant(1.4));
    for (const auto& poses : {circle(360), wobbly_circle(360)}) {
        const ScanGeometry geometry = on_test_panel(poses, {.columns = 384, .rows = 96});
        const std::vector<float> stack = project_all(Phantom::named("metal"), geometry);
        const ArraySource source(geometry.panel, stack);
        Volume by_default(near_metal);
        fdk(device(), geometry, source, near_metal, by_default);
        expect_same_as_cpu(by_default, geometry, source);

        // The estimate on which that choice rests.
        const double estimate = half_precision_error(plan_fdk(geometry, near_metal, {}), source);
        EXPECT_GT(to_hu(estimate), 0.25);
        EXPECT_LT(rms_difference(reconstruct(geometry, source, near_metal).values(), by_default.values()),
                  1.5 * estimate);
    }
}

TEST(Precision, HalfSufficesForANoisyThorax) {
    const ScanGeometry geometry = on_test_panel(circle(360), {.columns = 512, .rows = 384});
    const FbpPlan plan = plan_fdk(geometry, Grid::centred({8, 8, 8}, Vector3::Ones()), {});
    EXPECT_EQ(sufficient_precision(plan, SimulatedScan(Phantom::named("thorax"), geometry, 50000)), Precision::half);
}

TEST_P(FdkPhantom, ScalesWithItsInput) {
    const ScanGeometry geometry = on_test_panel(wobbly_circle(60));
    const std::vector<float> stack = project_all(Body().phantom(), geometry);
    const Volume expected = reconstruct(geometry, ArraySource(geometry.panel, stack), grid);
    for (const float factor : {1e-9F, -1e9F}) {
        std::vector<float> scaled(stack.size());
        std::ranges::transform(stack, scaled.begin(), [&](float value) { return value * factor; });
        Volume volume = reconstruct(geometry, ArraySource(geometry.panel, scaled), grid);
        std::ranges::for_each(volume.values(), [&](float& value) { value /= factor; });
        EXPECT_LT(to_hu(rms_difference(volume.values(), expected.values())), 0.5) << factor;
    }
    const std::vector<float> zeros(stack.size());
    EXPECT_THAT(reconstruct(geometry, ArraySource(geometry.panel, zeros), grid).values(), testing::Each(0));
}

TEST_P(FdkPhantom, LeavesZerosOutsideTheFieldOfView) {
    const ScanGeometry geometry = on_test_panel(circle(60));
    const Volume volume = reconstruct(geometry, SimulatedScan(Body{.radius_mm = 190}.phantom(), geometry),
                                      Grid::centred({301, 301, 1}, Vector3::Ones()));
    EXPECT_GT(volume.at(150, 150 + 130, 0), 0.01);
    EXPECT_EQ(volume.at(150, 150 + 131, 0), 0);
    EXPECT_EQ(volume.at(150 - 131, 150, 0), 0);
}

TEST_P(FdkPhantom, StopsWhenCancelledAndRunsAgain) {
    const ScanGeometry geometry = on_test_panel(circle(300));
    const std::stop_source stop;
    const Progress progress([&](std::string_view, double fraction) { return fraction > 0.2 && stop.request_stop(); },
                            stop.get_token());
    Volume volume(grid);
    EXPECT_THROW(fdk(device(), geometry, SimulatedScan(Body().phantom(), geometry), grid, volume, {}, progress),
                 Cancelled);
    expect_accurate(geometry);
}

CONETRACK_ON_EVERY_DEVICE(FdkPhantom);

}  // namespace
}  // namespace conetrack
