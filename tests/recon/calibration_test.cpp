#include "recon/calibration.h"

#include <gmock/gmock.h>

#include <cmath>
#include <limits>

#include "datasets/simulated_scan.h"
#include "tests/support/devices.h"
#include "tests/support/scans.h"

namespace conetrack {
namespace {

constexpr float not_a_number = std::numeric_limits<float>::quiet_NaN();

struct HeadScan {
    ScanGeometry geometry = on_test_panel(circle(90), {.columns = 131, .rows = 45});
    std::vector<float> line_integrals = project_all(Phantom::named("shepp-logan"), geometry);
    std::size_t pixels = geometry.panel.pixels();

    [[nodiscard]] std::vector<std::uint16_t> counts(const DetectorResponse& response) const {
        std::vector<std::uint16_t> result(line_integrals.size());
        for (std::size_t index = 0; index < result.size(); ++index) {
            const float dark = response.dark.empty() ? 0 : response.dark[index % pixels];
            const float flat = response.flats.empty() ? 60000 : response.flats[0].pixels[index % pixels];
            result[index] =
                static_cast<std::uint16_t>(std::lround(dark + (flat - dark) * std::exp(-line_integrals[index])));
        }
        return result;
    }

    template <class Pixel>
    void set_in_every_view(std::vector<Pixel>& stack, int column, int row, Pixel value) const {
        for (std::size_t index = row * geometry.panel.columns + column; index < stack.size(); index += pixels) {
            stack[index] = value;
        }
    }

    [[nodiscard]] Calibration calibrate(const ProjectionSource& source, const DetectorResponse& response) const {
        return ViewSample(source).calibrate(response, geometry);
    }
};

DetectorResponse bare_intensities() {
    return {.intensities = true, .dark = {}, .flats = {}, .air_level = {}};
}

class Pixels : public OnEveryDevice {
protected:
    double error_hu(const ProjectionSource& source, const DetectorResponse& response) {
        const Grid grid = Grid::centred({64, 64, 32}, Vector3::Constant(2.5));
        const Volume expected = reconstruct(scan.geometry, ArraySource(scan.geometry.panel, scan.line_integrals), grid);
        const Volume found =
            reconstruct(scan.geometry, source, grid, {.calibration = scan.calibrate(source, response).pixels});
        return to_hu(rms_difference(found.values(), expected.values()));
    }

    HeadScan scan;
};

TEST_P(Pixels, FlatAndDarkUndoAnUnevenDetector) {
    DetectorResponse response = bare_intensities();
    response.flats.resize(1);
    for (std::size_t pixel = 0; pixel < scan.pixels; ++pixel) {
        response.dark.push_back(static_cast<float>(500 + pixel * 37 % 200));
        response.flats[0].pixels.push_back(static_cast<float>(45000 + pixel * 7919 % 15000));
    }
    EXPECT_LT(error_hu(ArraySource(scan.geometry.panel, scan.counts(response)), response), 1);
}

TEST_P(Pixels, AirFollowsTheAngleAndTheExposure) {
    // A bowtie's shadow that drifts with the gantry, in a straight line from each flat to the next.
    const auto air = [&](std::size_t pixel, double angle_deg) {
        const double drift = std::abs(std::remainder(angle_deg - 30, 360)) / 180;
        return 1000 * std::exp(drift * static_cast<double>(pixel % scan.geometry.panel.columns) / 200);
    };
    DetectorResponse response = bare_intensities();
    for (const double angle_deg : {120, -60, 30, 210}) {
        Flat& flat =
            response.flats.emplace_back(Flat{.pixels = {}, .angle_deg = angle_deg, .exposure = 100 + angle_deg});
        for (std::size_t pixel = 0; pixel < scan.pixels; ++pixel) {
            flat.pixels.push_back(static_cast<float>(flat.exposure * air(pixel, angle_deg)));
        }
    }
    std::vector<float> intensities;
    for (int view = 0; view < scan.geometry.view_count(); ++view) {
        response.angles_deg.push_back(4 * view);
        response.exposures.push_back(50 + view * 37 % 20);
        for (std::size_t pixel = 0; pixel < scan.pixels; ++pixel) {
            intensities.push_back(static_cast<float>(response.exposures.back() * air(pixel, 4 * view) *
                                                     std::exp(-scan.line_integrals[intensities.size()])));
        }
    }
    EXPECT_LT(error_hu(ArraySource(scan.geometry.panel, intensities), response), 0.3);
}

TEST_P(Pixels, DeadAndStuckCountsDoNotSpoilTheVolume) {
    std::vector<std::uint16_t> counts = scan.counts({});
    scan.set_in_every_view<std::uint16_t>(counts, 50, 20, 0);
    scan.set_in_every_view<std::uint16_t>(counts, 0, 0, 0);
    scan.set_in_every_view<std::uint16_t>(counts, 70, 30, 65535);
    scan.set_in_every_view<std::uint16_t>(counts, 71, 30, 65535);
    scan.set_in_every_view<std::uint16_t>(counts, 60, 12, 7);
    EXPECT_LT(error_hu(ArraySource(scan.geometry.panel, counts), bare_intensities()), 1.5);
}

TEST_P(Pixels, InvalidFloatsDoNotSpoilTheVolume) {
    std::vector<float> stack = scan.line_integrals;
    scan.set_in_every_view(stack, 55, 22, not_a_number);
    scan.set_in_every_view(stack, 130, 44, std::numeric_limits<float>::infinity());
    scan.set_in_every_view(stack, 75, 15, 1e6F);
    stack[40 * scan.pixels + 3000] = -std::numeric_limits<float>::max();
    EXPECT_LT(error_hu(ArraySource(scan.geometry.panel, stack), {}), 1.5);
}

TEST_P(Pixels, AViewOfNothingButNanIsNamed) {
    std::vector<float> stack = scan.line_integrals;
    std::ranges::fill(std::span(stack).subspan(71 * scan.pixels, scan.pixels), not_a_number);
    EXPECT_THAT([&] { error_hu(ArraySource(scan.geometry.panel, stack), {}); },
                testing::ThrowsMessage<FileError>(testing::HasSubstr("view 71")));
}

CONETRACK_ON_EVERY_DEVICE(Pixels);

TEST(Calibration, FindsTheAirLevelInNoisyImages) {
    const HeadScan scan;
    const SimulatedScan noisy(Phantom::named("shepp-logan"), scan.geometry, 20000);
    std::vector<float> intensities;
    for (int view = 0; view < scan.geometry.view_count(); ++view) {
        std::ranges::transform(noisy.read_as_float(view), std::back_inserter(intensities),
                               [](float value) { return 20000 * std::exp(-value); });
    }
    const ArraySource source(scan.geometry.panel, intensities);
    const Calibration calibration = scan.calibrate(source, bare_intensities());
    EXPECT_NEAR(calibration.estimated_air_level.value_or(0), 20000, 10);
    EXPECT_EQ(calibration.dead_pixels, 0);
    EXPECT_TRUE(ViewSample(source).looks_like_intensities());
    EXPECT_FALSE(ViewSample(noisy).looks_like_intensities());
}

TEST(Calibration, TakesNoStillObjectForAStuckPixel) {
    const HeadScan scan;
    const auto on_axis = [](const Vector3& half_axes_mm, double added_per_mm) {
        return Ellipsoid{.centre_mm = Vector3::Zero(), .half_axes_mm = half_axes_mm, .added_per_mm = added_per_mm};
    };
    const Ellipsoid point = on_axis({0.5, 0.5, 0.5}, 2);
    const Ellipsoid wire = on_axis({0.3, 0.3, 500}, 2);
    const Ellipsoid disc = on_axis({60, 60, 0.5}, 0.05);
    const Ellipsoid ball = on_axis({30, 30, 30}, 0.1);
    for (const Ellipsoid& shape : {point, wire, disc, ball}) {
        EXPECT_EQ(scan.calibrate(SimulatedScan(Phantom({shape}), scan.geometry), {}).dead_pixels, 0)
            << shape.half_axes_mm.transpose();
    }
}

}  // namespace
}  // namespace conetrack
