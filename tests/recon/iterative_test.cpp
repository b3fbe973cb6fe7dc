#include "recon/iterative/iterative.h"

#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>

#include "datasets/simulated_scan.h"
#include "tests/support/devices.h"
#include "tests/support/scans.h"

namespace conetrack {
namespace {

constexpr std::array solvers{Solver::cgls, Solver::os_sart, Solver::tv};
constexpr PanelSize panel{.columns = 128, .rows = 40};
constexpr double ball_mm = 14;

Vector3 ball_centre() {
    return {35, -22, 4};
}

/// Far longer than any grid.
Phantom body(double half_width_mm, double half_depth_mm) {
    return Phantom({{Vector3::Zero(), {half_width_mm, half_depth_mm, 5000}, water_per_mm},
                    {ball_centre(), Vector3::Constant(ball_mm), water_per_mm}});
}

struct Errors {
    double bias_hu;
    double rms_hu;
};

/// Of the voxels of plain water that `counts` accepts.
Errors water_errors(const Volume& volume, const std::function<bool(const Vector3&)>& counts) {
    const auto [width, height, depth] = volume.grid().size;
    std::vector<double> errors;
    for (int index = 0; index < width * height * depth; ++index) {
        const Eigen::Vector3i voxel(index % width, index / width % height, index / width / height);
        const Vector3 point = volume.grid().position_mm(voxel.cast<double>());
        if ((point - ball_centre()).norm() > ball_mm + 7 && counts(point)) {
            errors.push_back(to_hu(volume.values()[index] - water_per_mm));
        }
    }
    EXPECT_GT(errors.size(), 20);
    const Eigen::Map<Eigen::ArrayXd> values(errors.data(), std::ssize(errors));
    return {.bias_hu = values.mean(), .rms_hu = std::sqrt(values.square().mean())};
}

std::function<bool(const Vector3&)> ring(double inner_mm, double outer_mm) {
    return
        [=](const Vector3& point) { return point.head<2>().norm() >= inner_mm && point.head<2>().norm() < outer_mm; };
}

void expect_ball(const Volume& volume) {
    const auto [width, height, depth] = volume.grid().size;
    Vector3 moment = Vector3::Zero();
    double mass = 0;
    for (int index = 0; index < width * height * depth; ++index) {
        const Eigen::Vector3i voxel(index % width, index / width % height, index / width / height);
        const Vector3 point = volume.grid().position_mm(voxel.cast<double>());
        const double added =
            (point - ball_centre()).norm() < ball_mm + 5 ? volume.values()[index] / water_per_mm - 1 : 0;
        moment += added * point;
        mass += added;
    }
    EXPECT_LT((moment / mass - ball_centre()).norm(), 0.3);
    EXPECT_NEAR(mass * volume.grid().spacing_mm.prod() / (4.18879 * std::pow(ball_mm, 3)), 1, 0.05);
}

class IterativeTest : public OnEveryDevice {
protected:
    Volume solve(const ScanGeometry& geometry, const ProjectionSource& source, const IterativeOptions& options,
                 const Grid& on = grid, const IterationObserver& observer = {}) {
        Volume volume(on);
        std::ranges::fill(volume.values(), NAN);
        report = reconstruct_iteratively(device(), geometry, source, on, volume, options, {}, observer);
        EXPECT_TRUE(std::ranges::all_of(volume.values(), [](float value) { return std::isfinite(value); }));
        return volume;
    }

    static inline const Grid grid = Grid::centred({96, 96, 18}, Vector3::Constant(3));  // NOLINT(*-throwing-static-*)
    IterativeReport report;
};

TEST_P(IterativeTest, TvClearsStreaksAndNoise) {
    const ScanGeometry geometry = on_test_panel(circle(30), panel);
    const SimulatedScan scan(body(100, 80), geometry, 1e5);
    const Volume volume = solve(geometry, scan, {});
    const Errors errors = water_errors(volume, ring(0, 72));
    EXPECT_LT(errors.rms_hu, 10);
    EXPECT_LT(errors.rms_hu, 0.2 * water_errors(reconstruct(geometry, scan, grid), ring(0, 72)).rms_hu);
    EXPECT_NEAR(errors.bias_hu, 0, 2);
    EXPECT_GE(std::ranges::min(volume.values()), 0);
    expect_ball(volume);
}

TEST_P(IterativeTest, EverySolverTakesEveryOrbitAndALongPatient) {
    for (const auto& poses : {wobbly_circle(60), circle(50, -205, 33)}) {
        const ScanGeometry geometry = on_test_panel(poses, panel);
        for (const Solver solver : solvers) {
            SCOPED_TRACE(solver_names.at(static_cast<int>(solver)));
            const Volume volume = solve(geometry, SimulatedScan(body(100, 80), geometry), {.solver = solver});
            EXPECT_LT(water_errors(volume, ring(0, 70)).rms_hu, 16);
            const auto at_the_ends = [](const Vector3& point) {
                return std::abs(point.z()) > 24 && ring(0, 70)(point);
            };
            EXPECT_NEAR(water_errors(volume, at_the_ends).bias_hu, 0, 4);
            expect_ball(volume);
        }
    }
}

TEST_P(IterativeTest, TheConesEndsAreNotBright) {
    const ScanGeometry geometry = on_test_panel(circle(48), panel);
    const Grid whole_height = Grid::centred({96, 96, 42}, {3, 3, 2});
    for (const Solver solver : solvers) {
        const Volume volume =
            solve(geometry, SimulatedScan(body(100, 80), geometry, 1e5), {.solver = solver}, whole_height);
        for (const double height_mm : {37, 39, 41}) {
            const auto there = [&](const Vector3& point) {
                return std::abs(std::abs(point.z()) - height_mm) < 0.5 && ring(0, 70)(point);
            };
            EXPECT_NEAR(water_errors(volume, there).bias_hu, 0, 8) << height_mm;
        }
    }
}

TEST_P(IterativeTest, ConvergesFromZero) {
    const ScanGeometry geometry = on_test_panel(circle(60), panel);
    const SimulatedScan scan(body(100, 80), geometry);
    for (const auto& [solver, subsets] : {std::pair(Solver::cgls, 0), {Solver::os_sart, 1}, {Solver::os_sart, 6}}) {
        const Volume volume =
            solve(geometry, scan, {.solver = solver, .iterations = 25, .subsets = subsets, .start_from_fdk = false});
        ASSERT_EQ(report.residuals.size(), 25);
        EXPECT_TRUE(std::ranges::is_sorted(report.residuals, std::greater()));
        EXPECT_LT(report.residuals.back(), 0.03);
        EXPECT_NEAR(water_errors(volume, ring(0, 60)).bias_hu, 0, 20);
    }
}

TEST_P(IterativeTest, TvIsStableOnAnyNumberOfSubsets) {
    const ScanGeometry geometry = on_test_panel(circle(36), panel);
    for (const int subsets : {1, 6, 18, 36}) {
        const Volume volume = solve(geometry, SimulatedScan(body(100, 80), geometry), {.subsets = subsets});
        EXPECT_LT(water_errors(volume, ring(0, 70)).rms_hu, 12) << subsets;
    }
}

// Scatter makes opposite rays disagree, and a sharp end of the overlap would turn that into a ring.
TEST_P(IterativeTest, AHalfFanHasNoRing) {
    std::vector<GantryPose> poses = circle(90);
    std::ranges::for_each(poses, [](GantryPose& pose) { pose.panel_offset_x_mm = 150; });
    const ScanGeometry geometry = on_test_panel(poses, panel);
    const std::vector<float> clean = project_all(body(170, 140), geometry);
    std::vector<float> scattered = clean;
    for (std::size_t index = 0; index < clean.size(); ++index) {
        scattered[index] *= 1 - 0.1F * static_cast<float>(index % panel.columns) / panel.columns;
    }
    // FDK's weights make its response smooth.
    const Volume smooth = reconstruct(geometry, ArraySource(panel, scattered), grid);
    const Volume smooth_base = reconstruct(geometry, ArraySource(panel, clean), grid);
    for (const Solver solver : solvers) {
        const Volume volume = solve(geometry, ArraySource(panel, scattered), {.solver = solver, .iterations = 10});
        const Volume base = solve(geometry, ArraySource(panel, clean), {.solver = solver, .iterations = 10});
        for (int radius_mm = 20; radius_mm <= 44; radius_mm += 4) {
            const auto mean = [&](const Volume& of) {
                return water_errors(of, ring(radius_mm - 2, radius_mm + 2)).bias_hu;
            };
            EXPECT_NEAR(mean(volume) - mean(base), mean(smooth) - mean(smooth_base), 4) << radius_mm;
        }
    }
}

TEST_P(IterativeTest, APatientWiderThanTheFieldLeavesNoBrightRim) {
    const ScanGeometry geometry = on_test_panel(circle(72), panel);
    for (const Solver solver : solvers) {
        const Volume volume = solve(geometry, SimulatedScan(body(185, 140), geometry), {.solver = solver});
        EXPECT_NEAR(water_errors(volume, ring(0, 100)).bias_hu, 0, 25);
        EXPECT_NEAR(water_errors(volume, ring(120, 128)).bias_hu, 0, 40);
        EXPECT_EQ(volume.at(0, 0, 9), 0);
    }
}

TEST_P(IterativeTest, ARegionLeavesNoBrightRim) {
    const ScanGeometry geometry = on_test_panel(circle(60), panel);
    // The second is too fine to solve for the whole width at once.
    for (const auto& [side, spacing_mm] : {std::pair(20, 2.5), {80, 0.5}}) {
        const Grid region = Grid::centred({side, side, side}, Vector3::Constant(spacing_mm), ball_centre());
        const Volume volume =
            solve(geometry, SimulatedScan(body(100, 80), geometry), {.solver = Solver::os_sart}, region);
        EXPECT_EQ(report.solved_size[0] * spacing_mm > 200, side == 20);
        const Errors errors = water_errors(volume, ring(0, 70));
        EXPECT_NEAR(errors.bias_hu, 0, 4);
        EXPECT_LT(errors.rms_hu, 20);
        expect_ball(volume);
    }
}

TEST_P(IterativeTest, AnEstimateIsTheResultOfThatManyIterations) {
    const ScanGeometry geometry = on_test_panel(circle(30), panel);
    const SimulatedScan scan(body(100, 80), geometry, 1e4);
    for (const Solver solver : solvers) {
        Volume estimate(grid);
        solve(geometry, scan, {.solver = solver, .iterations = 4}, grid,
              [&](const IterativeReport& so_far, const auto& write) {
                  if (so_far.residuals.size() == 2) {
                      write(estimate);
                  }
              });
        EXPECT_LT(to_hu(largest_difference(estimate.values(),
                                           solve(geometry, scan, {.solver = solver, .iterations = 2}).values())),
                  0.01);
    }
}

TEST_P(IterativeTest, AirStaysAirOnAGridTallerThanThePanel) {
    const ScanGeometry geometry = on_test_panel(circle(24), panel);
    const std::vector<float> air(panel.pixels() * 24);
    for (const Solver solver : solvers) {
        const Volume volume = solve(geometry, ArraySource(panel, air), {.solver = solver},
                                    Grid::centred({50, 50, 90}, Vector3::Constant(6)));
        EXPECT_EQ(std::ranges::count(volume.values(), 0), volume.values().size());
    }
}

TEST_P(IterativeTest, RefusesWhatItCannotDo) {
    const ScanGeometry geometry = on_test_panel(circle(24), panel);
    const SimulatedScan scan(body(100, 80), geometry);
    EXPECT_THROW(solve(geometry, scan, {.subsets = 25}), SettingError);
    EXPECT_THROW(solve(geometry, scan, {}, Grid::centred({9, 9, 9}, Vector3::Constant(0.2))), SettingError);
    DeviceOptions small = device_options();
    small.memory_limit_bytes = 1U << 20U;
    open(small);
    EXPECT_THAT([&] { solve(geometry, scan, {}); }, testing::ThrowsMessage<LimitError>(testing::HasSubstr("tv on ")));
}

CONETRACK_ON_EVERY_FLOAT_DEVICE(IterativeTest);

}  // namespace
}  // namespace conetrack
