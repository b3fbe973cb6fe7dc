#include "recon/ramp_filter.h"

#include <gtest/gtest.h>

#include "core/error.h"

namespace conetrack {
namespace {

/// `frequency` is in cycles a pixel.
double gain_at(FilterWindow window, double cutoff, double frequency) {
    return 1024.0 * RampFilter(1024, window, cutoff).response.at(static_cast<std::size_t>(1024 * frequency));
}

TEST(RampFilter, EachWindowHasItsTextbookGainHalfwayToTheCutoff) {
    const std::array expected{1.0, 0.900316, 0.707107, 0.54, 0.5};
    for (std::size_t window = 0; window < expected.size(); ++window) {
        EXPECT_NEAR(gain_at(static_cast<FilterWindow>(window), 1, 0.25), 0.25 * expected.at(window), 1e-5);
        EXPECT_NEAR(gain_at(static_cast<FilterWindow>(window), 0.5, 0.125), 0.125 * expected.at(window), 1e-5);
        EXPECT_EQ(gain_at(static_cast<FilterWindow>(window), 0.5, 0.3), 0);
    }
}

TEST(RampFilter, RefusesACutoffOutOfRange) {
    EXPECT_THROW(RampFilter(64, FilterWindow::hann, 0), SettingError);
    EXPECT_THROW(RampFilter(64, FilterWindow::hann, 1.5), SettingError);
}

}  // namespace
}  // namespace conetrack
