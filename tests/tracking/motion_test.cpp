// What is worked out from positions: continuity, depth, prediction and statistics.
#include <gmock/gmock.h>

#include <cmath>
#include <random>

#include "core/numbers.h"
#include "tests/support/scans.h"
#include "tracking/statistics.h"
#include "tracking/tracker.h"

namespace conetrack {
namespace {

constexpr double step_s = 1 / 11.0;

Candidate at(double x, double evidence) {
    return {.px = {x, 0}, .offset = {x, 0}, .score = 0.5, .evidence = evidence};
}

std::optional<double> x_of(const Sighting& sighting) {
    return sighting.target ? std::optional(sighting.target->px.x()) : std::nullopt;
}

TEST(TrackFilter, PrefersAPathToABetterScoreOutOfReach) {
    TrackFilter filter(true);
    for (int frame = 0; frame < 10; ++frame) {
        EXPECT_EQ(x_of(filter.push({at(frame, 5), at(40, frame == 5 ? 9 : -3)}, step_s)), frame);
    }
}

TEST(TrackFilter, LosesTheTargetAndFindsItElsewhere) {
    TrackFilter filter(true);
    for (int frame = 0; frame < 30; ++frame) {
        filter.push({frame / 10 == 1 ? at(0, -4) : at(frame < 10 ? 0 : 25, 6)}, step_s);
    }
    const auto sightings = filter.smoothed();
    for (int frame = 0; frame < 30; ++frame) {
        EXPECT_EQ(x_of(sightings[frame]), frame / 10 == 1 ? std::nullopt : std::optional(frame < 10 ? 0.0 : 25.0))
            << frame;
    }
}

TEST(TrackFilter, BelievesNeitherOfTwoEqualPaths) {
    TrackFilter filter(false);
    for (int frame = 0; frame < 10; ++frame) {
        const Sighting sighting = filter.push({at(0, 8), at(30, 8)}, step_s);
        EXPECT_FALSE(sighting.target);
        EXPECT_NEAR(sighting.confidence, 0.5, 0.01);
    }
}

std::vector<Ray> noisy_rays(const ScanGeometry& geometry, const Vector3& offset_mm) {
    std::mt19937 random(3);  // NOLINT(*-random-generator-seed): the same case on every run.
    std::normal_distribution<double> noise(0, 0.15);
    std::vector<Ray> rays;
    for (const ViewGeometry& view : geometry.views) {
        const Vector3 place = offset_mm + breathing_shift_mm(static_cast<double>(rays.size()) * step_s);
        rays.push_back(Ray::through(view, view.project(place) + Vector2::NullaryExpr([&] { return noise(random); })));
    }
    return rays;
}

DepthModel fitted_to(const std::vector<Ray>& rays) {
    DepthModel model(1000);
    for (const Ray& ray : rays) {
        model.add(ray);
    }
    model.refine(300);
    return model;
}

TEST(DepthModel, FindsDepthWithinItsStatedUncertainty) {
    const Vector3 offset_mm(30, -12, 5);
    const auto rays = noisy_rays(on_test_panel(circle(660)), offset_mm);
    const DepthModel model = fitted_to(rays);
    double errors = 0;
    double stated = 0;
    for (int frame = 0; frame < 660; ++frame) {
        const Position found = model.locate(rays[frame]).value_or(Position{.lps_mm = Vector3::Zero()});
        const Vector3 error = found.lps_mm - offset_mm - breathing_shift_mm(frame * step_s);
        EXPECT_LT(error.norm(), 1.5);
        errors += std::pow(error.dot(rays[frame].direction), 2);
        stated += std::pow(found.depth_sd_mm, 2);
    }
    EXPECT_THAT(std::sqrt(errors / stated), testing::AllOf(testing::Gt(0.5), testing::Lt(1.5)));
}

TEST(DepthModel, GivesNoDepthFromANarrowArc) {
    for (const double arc_deg : {0.0, 25.0}) {
        const auto rays = noisy_rays(on_test_panel(circle(300, arc_deg)), Vector3::Zero());
        EXPECT_FALSE(fitted_to(rays).locate(rays[0]));
    }
}

TEST(Predictor, HalvesTheErrorOfRepeatingTheLastPosition) {
    constexpr double latency_s = 0.33;
    Predictor predictor(latency_s, step_s);
    double predicted = 0;
    double repeated = 0;
    for (int frame = 0; frame < 660; ++frame) {
        const Vector3 now = breathing_shift_mm(frame * step_s);
        const Vector3 then = breathing_shift_mm(frame * step_s + latency_s);
        const Vector3 guess = predictor.push(now).value_or(Vector3::Zero());
        predicted += frame > 110 ? (guess - then).squaredNorm() : 0;
        repeated += frame > 110 ? (now - then).squaredNorm() : 0;
    }
    EXPECT_LT(std::sqrt(predicted / repeated), 0.5);
    EXPECT_FALSE(predictor.push(std::nullopt));
    EXPECT_EQ(predictor.push(Vector3(1, 2, 3)), Vector3(1, 2, 3));
}

TEST(Statistics, MeasuresADriftingSine) {
    std::vector<double> times;
    std::vector<Vector2> points;
    for (int frame = 0; frame < 1000; ++frame) {
        times.push_back(frame / 25.0);
        points.emplace_back(Vector2(0.6, 0.8) * (5 * std::sin(2 * pi * times.back() / 3.6) + 0.05 * times.back()));
    }
    const Breathing breathing(times, points);
    EXPECT_NEAR(breathing.amplitude, 9.88, 0.05);
    EXPECT_NEAR(breathing.period.value_or(0), 3.6, 0.04);
    EXPECT_NEAR(breathing.drift.value_or(0), 0.05, 0.002);
}

TEST(Statistics, ScoresByEuclideanDistance) {
    const ErrorSummary summary(Eigen::MatrixXd{{0, 1.2, 0, 3}, {0.5, 1.2, -2.5, 4}});
    EXPECT_EQ(summary.within_1_2_3, Vector3(0.25, 0.5, 0.75));
    EXPECT_EQ(summary.percentile_95, 5);
    EXPECT_NEAR(summary.mean[0], 1.05, 1e-12);
}

}  // namespace
}  // namespace conetrack
