#include "recon/denoise.h"

#include <algorithm>
#include <numeric>
#include <random>

#include "tests/support/devices.h"
#include "tests/support/scans.h"

namespace conetrack {
namespace {

/// A ball and a thin rod of 500 in a bath of 0, plus noise.
Volume scene(double noise, const Vector3& spacing_mm = Vector3::Ones()) {
    Volume volume(Grid::centred({61, 52, 40}, spacing_mm));
    const Phantom phantom({{{-10, 0, 0}, Vector3::Constant(12), 500}, {{15, 5, 0}, {1.3, 1.3, 1000}, 500}});
    std::mt19937 random(5);  // NOLINT(*-random-generator-seed): the test must repeat.
    std::normal_distribution normal;
    for (int z = 0; z < 40; ++z) {
        phantom.sample(volume.grid(), z, volume.slice(z));
    }
    std::ranges::for_each(volume.values(), [&](float& value) { value += static_cast<float>(noise * normal(random)); });
    return volume;
}

double mean_of(const Volume& volume) {
    return std::accumulate(volume.values().begin(), volume.values().end(), 0.0) /
           static_cast<double>(volume.values().size());
}

class DenoiseTest : public OnEveryDevice {};

TEST_P(DenoiseTest, RemovesNoiseAndKeepsEdgesAndTheMean) {
    for (const Vector3& spacing_mm : {Vector3(1, 1, 1), Vector3(1, 1, 3)}) {
        const Volume noisy = scene(40, spacing_mm);
        Volume smooth(noisy.grid());
        EXPECT_NEAR(denoise(device(), noisy, smooth), 40, 3);
        const Volume truth = scene(0, spacing_mm);
        EXPECT_LT(rms_difference(smooth.values(), truth.values()), 12);
        EXPECT_LT(largest_difference(smooth.values(), truth.values()), 200);
        EXPECT_NEAR(mean_of(smooth), mean_of(noisy), 0.01);
        EXPECT_LE(std::ranges::max(smooth.values()), std::ranges::max(noisy.values()));
    }
}

TEST_P(DenoiseTest, IsTheSameInAnyUnit) {
    Volume hu = scene(40);
    Volume per_mm = scene(40);
    std::ranges::for_each(per_mm.values(), [](float& value) { value = (value + 1000) * 2e-5F; });
    denoise(device(), hu, hu);
    denoise(device(), per_mm, per_mm);
    std::ranges::for_each(per_mm.values(), [](float& value) { value = value * 5e4F - 1000; });
    EXPECT_LT(largest_difference(hu.values(), per_mm.values()), 0.05);
}

TEST_P(DenoiseTest, LeavesACleanVolumeAsItIs) {
    const Volume clean = scene(0);
    Volume result(clean.grid());
    EXPECT_EQ(denoise(device(), clean, result), 0);
    EXPECT_EQ(largest_difference(result.values(), clean.values()), 0);
}

CONETRACK_ON_EVERY_FLOAT_DEVICE(DenoiseTest);

TEST(Noise, IsMeasuredWithoutTheMaskedVoxels) {
    Volume volume = scene(40);
    std::ranges::fill(volume.values().first(volume.values().size() * 3 / 4), 0);
    EXPECT_NEAR(measure_noise(volume), 40, 2);
}

}  // namespace
}  // namespace conetrack
