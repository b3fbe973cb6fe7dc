#include <algorithm>
#include <cmath>

#include "datasets/simulated_scan.h"
#include "recon/preview.h"
#include "recon/target_motion.h"
#include "tests/support/devices.h"
#include "tests/support/scans.h"

namespace conetrack {
namespace {

constexpr int views = 300;

Vector3 shift_at(int view) {
    const double angle_rad = view * 12 * 2 * std::numbers::pi / views;
    return {2 * std::sin(angle_rad), 3 * std::cos(angle_rad + 1), 8 * std::cos(angle_rad)};
}

Vector3 rest() {
    return {-60, 25, 4};
}

std::vector<std::optional<Vector2>> track_in(const ScanGeometry& geometry) {
    std::vector<std::optional<Vector2>> seen(views);
    for (int view = 0; view < views; ++view) {
        seen[view] = geometry.views[view].project(rest() + shift_at(view));
    }
    return seen;
}

Phantom ball(const Vector3& shift_mm) {
    return Phantom({{rest() + shift_mm, Vector3::Constant(10), water_per_mm}});
}

class MotionTest : public OnEveryDevice {};

TEST_P(MotionTest, AMovingBallComesOutAsAStillOne) {
    const ScanGeometry geometry = on_test_panel(wobbly_circle(views));
    const Grid grid = Grid::centred({32, 32, 32}, Vector3::Constant(1.5), rest());
    const SimulatedScan moving([](int view) { return ball(shift_at(view)); }, geometry);
    const Volume still = reconstruct(geometry, SimulatedScan(ball(Vector3::Zero()), geometry), grid);
    const FdkOptions options{.calibration = {}, .shifts_mm = TargetMotion(geometry, track_in(geometry), 0).shifts_mm};
    const Volume frozen = reconstruct(geometry, moving, grid, options);
    EXPECT_GT(to_hu(rms_difference(reconstruct(geometry, moving, grid).values(), still.values())), 80);
    EXPECT_LT(to_hu(rms_difference(frozen.values(), still.values())), 12);

    Preview preview(device(), moving, {});
    const PreviewRequest request{.geometry = geometry, .grid = grid, .options = options, .through_mm = rest()};
    const Slices slices = preview.reconstruct(request, Preview::Detail::full).slices;
    EXPECT_LT(to_hu((slices.images[0] - slice_of(frozen, 0, slices.through[0])).abs().maxCoeff()), 2);
}

CONETRACK_ON_EVERY_DEVICE(MotionTest);

TEST(TargetMotion, BridgesShortStretchesAndCountsTheOthers) {
    const ScanGeometry geometry = on_test_panel(circle(views));
    auto seen = track_in(geometry);
    const TargetMotion whole(geometry, seen, 3);
    EXPECT_LT((whole.rest_mm - rest()).norm(), 0.05);
    std::fill_n(seen.begin(), 2, std::nullopt);
    std::fill_n(seen.begin() + 55, 3, std::nullopt);
    std::fill_n(seen.begin() + 100, 25, std::nullopt);
    const TargetMotion gappy(geometry, seen, 3);
    EXPECT_EQ(gappy.bridged, 5);
    EXPECT_EQ(gappy.unbridged, 25);
    EXPECT_LT((gappy.shifts_mm[56] - whole.shifts_mm[56]).norm(), 0.5);
    EXPECT_LT((gappy.shifts_mm[0] - gappy.shifts_mm[2]).norm(), 1e-9);
    EXPECT_EQ(gappy.shifts_mm[110], Vector3::Zero());
}

TEST(TargetMotion, MissesNothingWhereAnOffsetPanelDoesNotSeeIt) {
    std::vector<GantryPose> poses = circle(views);
    std::ranges::for_each(poses, [](GantryPose& pose) { pose.panel_offset_x_mm = 150; });
    const ScanGeometry geometry = on_test_panel(poses);
    auto seen = track_in(geometry);
    for (std::optional<Vector2>& pixel : seen) {
        pixel = pixel && pixel->x() >= 0 ? pixel : std::nullopt;
    }
    const TargetMotion motion(geometry, seen, 3);
    EXPECT_GT(motion.off_panel, views / 4);
    EXPECT_LT(motion.unbridged, 8);
    EXPECT_LT((motion.rest_mm - rest()).norm(), 0.5);
}

TEST(TargetMotion, RefusesATrackThatPlacesNothing) {
    const ScanGeometry geometry = on_test_panel(circle(views));
    auto seen = track_in(geometry);
    std::fill(seen.begin() + 20, seen.end(), std::nullopt);
    EXPECT_THROW(TargetMotion(geometry, seen, 3), GeometryError);
    std::ranges::fill(seen, Vector2(20, 30));
    EXPECT_THROW(TargetMotion(geometry, seen, 3), GeometryError);
}

}  // namespace
}  // namespace conetrack
