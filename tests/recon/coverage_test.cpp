#include "recon/coverage.h"

#include <gmock/gmock.h>

#include <random>

#include "core/error.h"
#include "core/numbers.h"
#include "recon/grid_fit.h"
#include "tests/support/scans.h"

namespace conetrack {
namespace {

using Kind = Redundancy::Kind;
using testing::HasSubstr;

Coverage coverage_of(std::vector<GantryPose> poses, double offset_mm = 0) {
    for (GantryPose& pose : poses) {
        pose.panel_offset_x_mm = offset_mm;
    }
    return Coverage(UprightScan(on_test_panel(poses)));
}

void expect_refusal(const std::vector<GantryPose>& poses, double offset_mm, const char* words) {
    EXPECT_THAT([&] { coverage_of(poses, offset_mm); }, testing::ThrowsMessage<GeometryError>(HasSubstr(words)));
}

TEST(Coverage, ASparseCircleIsFull) {
    for (const int views : {3, 4, 8, 45}) {
        EXPECT_EQ(coverage_of(circle(views)).redundancy.kind, Kind::full) << views;
    }
}

TEST(Coverage, ASmallOffsetIsNotAHalfFan) {
    EXPECT_EQ(coverage_of(circle(90), 0.3).redundancy.kind, Kind::full);
    EXPECT_EQ(coverage_of(circle(90), -5).redundancy.kind, Kind::full);
    EXPECT_EQ(coverage_of(circle(90), -150).redundancy.kind, Kind::offset_panel);
}

TEST(Coverage, MeasuresAShortScanAcrossZeroInEitherDirection) {
    for (const double arc_deg : {204.0, -204.0, 340.0}) {
        for (const double first_deg : {0.0, 90.0, 270.0, 359.5}) {
            const Coverage coverage = coverage_of(circle(200, arc_deg, first_deg));
            EXPECT_EQ(coverage.redundancy.kind, Kind::short_scan);
            EXPECT_NEAR(degrees(coverage.redundancy.arc_rad), std::abs(arc_deg), 1e-3);
            EXPECT_THAT(coverage.warnings, testing::IsEmpty());
        }
    }
}

TEST(Coverage, RepeatedViewsShareTheirWeightEqually) {
    for (const Coverage::Share share : coverage_of(circle(270, 1080, 90)).shares) {
        EXPECT_NEAR(share.width_rad, 2 * pi / 270, 1e-9);
    }
}

TEST(Coverage, SaysPlainlyWhenItIsTooSmall) {
    expect_refusal(circle(90, 120), 0, "cover only 120.0 degrees");
    expect_refusal(circle(90, 0), 0, "too small an angle");
    expect_refusal(circle(1), 0, "too small an angle");
    expect_refusal(circle(90), 250, "outside the panel");
    std::vector<GantryPose> opposed = circle(90, 90);
    std::ranges::copy(circle(90, 90, 180), std::back_inserter(opposed));
    expect_refusal(opposed, 0, "gaps of 91 and 91 degrees");
    EXPECT_THAT(coverage_of(circle(185, 185)).warnings, testing::ElementsAre(HasSubstr("less than the 195.0")));
    EXPECT_THAT(coverage_of(circle(200, 200), 150).warnings, testing::ElementsAre(HasSubstr("needs a full circle")));
}

TEST(Coverage, RefusesAHelix) {
    std::vector<GantryPose> poses = circle(200, 720);
    for (GantryPose& pose : poses) {
        pose.source_offset_y_mm = pose.panel_offset_y_mm = pose.gantry_deg / 4;
    }
    expect_refusal(poses, 0, "helix");
}

TEST(Redundancy, TheWeightsOfEachLineSumToOne) {
    std::mt19937 random(1);  // NOLINT(*-random-generator-seed): the same cases on every run.
    const auto uniform = [&](double low, double high) {
        return static_cast<float>(std::uniform_real_distribution(low, high)(random));
    };
    for (int trial = 0; trial < 2000; ++trial) {
        const float fan = uniform(-0.2, 0.2);
        const Redundancy parker{.kind = Kind::short_scan,
                                .arc_rad = uniform(pi + 0.41, 2 * pi),
                                .short_side_rad = 0,
                                .feather_rad = 0,
                                .long_side = 0};
        const float angle = uniform(0, parker.arc_rad);
        const auto opposite = static_cast<float>(std::fmod(angle + pi + 2 * fan, 2 * pi));
        EXPECT_NEAR(parker.weight(angle, fan) + (opposite < parker.arc_rad ? parker.weight(opposite, -fan) : 0), 1,
                    1e-3);

        const float overlap = uniform(0.01, 0.2);
        const Redundancy offset{.kind = Kind::offset_panel,
                                .arc_rad = 0,
                                .short_side_rad = overlap,
                                .feather_rad = uniform(0.001, 2 * overlap),
                                .long_side = 1};
        EXPECT_NEAR(offset.weight(0, fan) + offset.weight(0, -fan), 1, 1e-5);
        EXPECT_EQ(offset.weight(0, -overlap), 0);
    }
}

TEST(GridFit, HoldsTheFieldOfView) {
    const UprightScan scan(on_test_panel(circle(90)));
    const Coverage coverage(scan);
    const Grid grid = fit_grid(scan.orbit, coverage, {});
    EXPECT_THAT(grid.size, testing::ElementsAre(191, 191, 64));
    EXPECT_NEAR(grid.spacing_mm.x(), 396.0 / 192 / 1.5, 1e-5);
    EXPECT_NEAR(grid.centre_mm().norm(), 0, 1e-9);
    EXPECT_NEAR(fit_grid(scan.orbit, coverage, {.size = {{100, 100, 10}}, .spacing_mm = {}}).spacing_mm.z(), 2.62,
                0.01);

    const UprightScan fine(on_test_panel(circle(90), {.columns = 4096, .rows = 2048}));
    EXPECT_EQ(fit_grid(fine.orbit, Coverage(fine), {}).size[0], 1024);
}

}  // namespace
}  // namespace conetrack
