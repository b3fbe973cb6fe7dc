#include <gtest/gtest.h>

#include <cmath>
#include <numbers>

#include "kernels/specialiser/tuner.h"
#include "tracking/breathing_signal.h"

namespace conetrack {
namespace {

/// Breaths of changing depth, with a drift and noise. They are deepest where `cycles` is whole.
std::vector<double> heights_for(double length, unsigned seed, std::vector<double>& cycles) {
    const std::vector<float> draws = noise(600, seed);
    std::vector<double> heights;
    for (int frame = 0; frame < 600; ++frame) {
        const double cycle = cycles.emplace_back(draws[0] + frame / length + 0.2 * std::sin(frame / length));
        const double depth = 10 + 4 * std::sin(1.7 * std::round(cycle));
        heights.push_back(0.01 * frame + draws[frame] - depth * std::pow(std::cos(std::numbers::pi * cycle), 4));
    }
    return heights;
}

TEST(Phases, AreZeroAtEachInhaleForAnyRate) {
    for (unsigned seed = 1; seed < 30; ++seed) {
        std::vector<double> cycles;
        const std::vector<double> phases = phases_of(heights_for(14 + 3.1 * seed, seed, cycles));
        ASSERT_EQ(phases.size(), 600);
        for (int frame = 0; frame < 600; ++frame) {
            const bool is_whole_breath =
                cycles[frame] > std::ceil(cycles.front() + 0.2) && cycles[frame] < std::floor(cycles.back() - 0.2);
            ASSERT_NEAR(std::remainder(phases[frame] - cycles[frame], 1), 0, is_whole_breath ? 0.06 : 0.25)
                << seed << " " << frame;
        }
    }
}

TEST(Phases, AreUnknownOnlyInABreathThatWasLostForLong) {
    std::vector<double> cycles;
    std::vector<double> heights = heights_for(40, 1, cycles);
    std::fill_n(heights.begin() + 100, 4, NAN);
    std::fill_n(heights.begin() + 300, 60, NAN);
    const std::vector<double> phases = phases_of(heights);
    EXPECT_NEAR(std::remainder(phases[102] - cycles[102], 1), 0, 0.06);
    EXPECT_TRUE(std::isnan(phases[300]) && std::isnan(phases[359]));
    EXPECT_FALSE(std::isnan(phases[240]) || std::isnan(phases[420]));
}

TEST(Phases, NeedThreeInhales) {
    std::vector<double> cycles;
    EXPECT_TRUE(phases_of(heights_for(400, 1, cycles)).empty());
    EXPECT_TRUE(phases_of(std::vector(100, 3.0)).empty());
    EXPECT_TRUE(phases_of({NAN}).empty());
}

}  // namespace
}  // namespace conetrack
