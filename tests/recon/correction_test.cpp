#include <gtest/gtest.h>

#include <cmath>
#include <iostream>
#include <map>

#include "recon/cupping.h"
#include "recon/preview.h"
#include "recon/rings.h"
#include "tests/support/artefacts.h"
#include "tests/support/devices.h"
#include "tests/support/scans.h"

namespace conetrack {
namespace {

Phantom body(const std::string& name) {
    if (name == "centred") {  // A tube of water about the axis, whose walls stand as still as rings do.
        return Phantom({{Vector3::Zero(), {100, 100, 5000}, 0.028},
                        {Vector3::Zero(), {94, 94, 5000}, -0.008},
                        {{40, 10, 0}, {12, 12, 5000}, 0.015}});
    }
    if (name == "lumpy") {
        return Phantom({{{4, -3, 0}, {105, 80, 5000}, 0.02},
                        {{40, 10, 5}, {10, 10, 10}, 0.018},
                        {{-50, -20, -4}, {14, 11, 20}, -0.014},
                        {{5, 35, 0}, {15, 15, 15}, 0.001}});
    }
    return Phantom::named(name);
}

/// A scan and the measure of what is wrong with others of the same object.
struct Study {
    explicit Study(const std::string& name, double panel_offset_mm = 0, double arc_deg = 360) {
        std::vector<GantryPose> poses = circle(240, arc_deg);
        for (GantryPose& pose : poses) {
            pose.panel_offset_x_mm = panel_offset_mm;
        }
        geometry = on_test_panel(poses, {.columns = 256, .rows = 72});
        clean = project_all(body(name), geometry);
        expected = reconstruct(clean, {});
    }

    [[nodiscard]] Eigen::ArrayXf reconstruct(const std::vector<float>& stack, const Corrections& corrections) const {
        Volume volume(grid);
        fdk(*host, geometry, ArraySource(geometry.panel, stack), grid, volume,
            {.calibration = {}, .corrections = corrections});
        return Eigen::Map<const Eigen::ArrayXf>(volume.values().data(), std::ssize(volume.values()));
    }

    /// Within the object. `calibrated` first scales the values to the same mean, as a calibration of water does.
    [[nodiscard]] double error_hu(const Eigen::ArrayXf& found, const Eigen::ArrayXf& reference,
                                  bool calibrated = false) const {
        const Eigen::ArrayXf inside = (expected > 0.01F).cast<float>();
        const float gain = calibrated ? (reference * inside).sum() / (found * inside).sum() : 1;
        return to_hu(std::sqrt(((gain * found - reference).square() * inside).sum() / inside.sum()));
    }

    [[nodiscard]] Corrections ringless(const std::vector<float>& stack) const {
        return {.rings = std::make_shared<const Image>(find_rings(geometry, ArraySource(geometry.panel, stack), {}))};
    }

    [[nodiscard]] Corrections fitted(const std::vector<float>& stack, CuppingUnknowns unknowns) const {
        const CoarseScan coarse(ArraySource(geometry.panel, stack), {}, 0);
        EXPECT_FALSE(coarse.is_truncated(geometry));
        const std::optional<Corrections> found = fit_cupping(coarse, geometry, {}, unknowns);
        EXPECT_TRUE(found.has_value());
        return found.value_or(Corrections());
    }

    std::unique_ptr<Device> host = open_device({.name = "cpu"}).device;
    Grid grid = Grid::centred({160, 160, 5}, {1.4, 1.4, 8});
    ScanGeometry geometry;
    std::vector<float> clean;
    Eigen::ArrayXf expected;
};

void expect_mostly_removed(double before_hu, double after_hu, const std::string& what, double share_left = 0.2) {
    std::cout << what << ": " << before_hu << " HU before, " << after_hu << " after\n";
    EXPECT_GT(before_hu, 10) << what;
    EXPECT_LT(after_hu, share_left * before_hu) << what;
}

class Objects : public testing::TestWithParam<std::tuple<std::string, double, double>> {
protected:
    Study study = std::make_from_tuple<Study>(GetParam());
};

TEST_P(Objects, LoseTheirRings) {
    const std::vector<float> noisy = with_noise(study.clean, 1e6, 1);
    const Eigen::ArrayXf reference = study.reconstruct(noisy, {});
    for (const RingKind kind : {RingKind::every_pixel, RingKind::every_column, RingKind::some_columns}) {
        // Beside a wall that stands still, or nearly so in a short scan, a whole column's error can pass for the wall.
        const std::map<std::pair<std::string, RingKind>, double> hard{{{"centred", RingKind::every_column}, 0.35},
                                                                      {{"centred", RingKind::some_columns}, 0.7},
                                                                      {{"shepp-logan", RingKind::every_column}, 0.21}};
        const auto limit = hard.find({std::get<0>(GetParam()), kind});
        const std::vector<float> stack = with_rings(noisy, study.geometry.panel, kind, 2);
        expect_mostly_removed(study.error_hu(study.reconstruct(stack, {}), reference),
                              study.error_hu(study.reconstruct(stack, study.ringless(stack)), reference),
                              "rings of kind " + std::to_string(static_cast<int>(kind)),
                              limit == hard.end() ? 0.2 : limit->second);
    }
}

TEST_P(Objects, LoseTheirHardening) {
    const std::vector<float> stack = with_hardening(study.clean);
    const Corrections found = study.fitted(with_noise(stack, 1e5, 3), {.hardening = true});
    expect_mostly_removed(study.error_hu(study.reconstruct(stack, {}), study.expected, true),
                          study.error_hu(study.reconstruct(stack, found), study.expected, true), "hardening");
}

TEST_P(Objects, LoseTheirScatter) {
    // Not the one Gaussian that the correction assumes.
    const std::vector<float> stack = with_scatter(study.clean, study.geometry, {{0.04, 35}, {0.2, 110}});
    const Corrections found = study.fitted(with_noise(stack, 1e5, 4), {.scatter = true, .scatter_width = true});
    expect_mostly_removed(study.error_hu(study.reconstruct(stack, {}), study.expected),
                          study.error_hu(study.reconstruct(stack, found), study.expected), "scatter");
}

TEST_P(Objects, LoseTheirGlare) {
    const std::vector<float> stack = with_scatter(study.clean, study.geometry, {{0, 40, 0.08}});
    const Corrections found = study.fitted(with_noise(stack, 1e5, 7), {.scatter = true, .scatter_width = true});
    expect_mostly_removed(study.error_hu(study.reconstruct(stack, {}), study.expected),
                          study.error_hu(study.reconstruct(stack, found), study.expected), "glare");
}

TEST_P(Objects, AreLeftAloneWhenClean) {
    for (const auto& stack : {study.clean, with_noise(study.clean, 1e5, 5)}) {
        const Eigen::ArrayXf reference = study.reconstruct(stack, {});
        for (const Corrections& found : {study.ringless(stack), study.fitted(stack, {.hardening = true}),
                                         study.fitted(stack, {.scatter = true, .scatter_width = true})}) {
            const double harm_hu = study.error_hu(study.reconstruct(stack, found), reference);
            std::cout << "harm: " << harm_hu << " HU\n";
            EXPECT_LT(harm_hu, 2);
        }
    }
}

INSTANTIATE_TEST_SUITE_P(Corrected, Objects,
                         testing::Values(std::tuple("lumpy", 0, 360), std::tuple("centred", 0, 360),
                                         std::tuple("thorax", 150, 360), std::tuple("shepp-logan", 0, 200)));

TEST(Water, IsMeasuredWhereItIsPointedAtOrFound) {
    Study study("lumpy");
    std::ranges::transform(study.clean, study.clean.begin(), [](float value) { return 1.15F * value; });
    const CoarseScan coarse(ArraySource(study.geometry.panel, with_noise(study.clean, 1e5, 6)), {}, 0);
    const HounsfieldScale found = find_water(coarse, study.geometry, {}).value_or(HounsfieldScale());
    EXPECT_NEAR(0.023 * found.gain() + found.offset(), 0, 2);
    EXPECT_NEAR(found.offset(), -1000, 2);
    EXPECT_NEAR(coarse.value_at(study.geometry, {}, {40, 10, 5}), 1.15 * 0.038, 2e-4);
    EXPECT_THROW(std::ignore = coarse.value_at(study.geometry, {}, {140, 0, 0}), SettingError);
}

class Corrected : public OnEveryDevice {};

TEST_P(Corrected, ScatterBehindABowtieHardeningAndRingsAreUndoneTogether) {
    const ScanGeometry geometry = on_test_panel(circle(70), {.columns = 203, .rows = 93});
    const std::vector<float> clean = project_all(body("lumpy"), geometry);
    std::vector<double> air;
    PixelCalibration bowtie{.take_log = true, .dark = {}, .offset = {}};
    for (std::size_t pixel = 0; pixel < geometry.panel.pixels(); ++pixel) {
        const double across = static_cast<double>(pixel % geometry.panel.columns) / 101 - 1;
        bowtie.offset.push_back(static_cast<float>(9 - 2 * across * across));
    }
    std::ranges::transform(std::span(bowtie.offset).first(geometry.panel.columns), std::back_inserter(air),
                           [](float level) { return std::exp(level); });
    std::vector<float> stack = clean;
    std::ranges::transform(stack, stack.begin(), [](float value) { return (std::sqrt(1 + 0.2F * value) - 1) / 0.1F; });
    stack = with_rings(with_scatter(stack, geometry, {{0.2, 50}}, air), geometry.panel, RingKind::every_pixel, 1);
    Image rings(geometry.panel.rows, geometry.panel.columns);
    std::ranges::copy(with_rings(std::vector<float>(rings.size()), geometry.panel, RingKind::every_pixel, 1),
                      rings.data());
    const FdkOptions options{.calibration = {},
                             .corrections = {.rings = std::make_shared<const Image>(rings),
                                             .hardening = 0.05,
                                             .scatter = 0.2,
                                             .scatter_width_mm = 50,
                                             .beam = beam_profile(bowtie, geometry.panel)}};
    const Grid small = Grid::centred({64, 64, 32}, Vector3::Constant(3));
    const ArraySource source(geometry.panel, stack);
    const Volume expected = reconstruct(geometry, ArraySource(geometry.panel, clean), small);
    const Volume found = reconstruct(geometry, source, small, options);
    EXPECT_GT(to_hu(rms_difference(reconstruct(geometry, source, small).values(), expected.values())), 100);
    EXPECT_LT(to_hu(rms_difference(found.values(), expected.values())), 2);

    // The preview's line integrals stay as they were, so a correction can be taken back.
    Preview preview(device(), source, {});
    const auto axial = [&](const FdkOptions& chosen) {
        return preview.reconstruct({.geometry = geometry, .grid = small, .options = chosen}, Preview::Detail::full)
            .slices;
    };
    const Slices before = axial({});
    const Slices corrected = axial(options);
    EXPECT_LT(to_hu((corrected.images[2] - slice_of(found, 2, corrected.through[2])).abs().maxCoeff()),
              is_half() ? 3 : 0.3);
    EXPECT_TRUE(axial({}).images[2].isApprox(before.images[2]));
}

CONETRACK_ON_EVERY_DEVICE(Corrected);

}  // namespace
}  // namespace conetrack
