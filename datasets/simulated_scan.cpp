#include "datasets/simulated_scan.h"

#include <algorithm>
#include <cmath>
#include <random>
#include <utility>

namespace conetrack {

SimulatedScan::SimulatedScan(Phantom phantom, ScanGeometry geometry, double photons, std::uint32_t seed)
    : SimulatedScan([still = std::move(phantom)](int) { return still; }, std::move(geometry), photons, seed) {}

SimulatedScan::SimulatedScan(std::function<Phantom(int)> phantom_at, ScanGeometry geometry, double photons,
                             std::uint32_t seed)
    : phantom_at_(std::move(phantom_at)), geometry_(std::move(geometry)), photons_(photons), seed_(seed) {
    geometry_.validate();
}

StackShape SimulatedScan::shape() const {
    return {.panel = geometry_.panel, .views = geometry_.view_count(), .pixel_type = PixelType::float32};
}

void SimulatedScan::read_view(int view, std::span<std::byte> pixels) const {
    const std::span values(reinterpret_cast<float*>(pixels.data()), geometry_.panel.pixels());
    phantom_at_(view).project(geometry_.views[view], geometry_.panel, values);
    if (photons_ == 0) {
        return;
    }
    // From here on a Poisson count is as good as normal, which is many times faster to draw.
    constexpr double many_photons = 200;
    std::seed_seq seeds{seed_, static_cast<std::uint32_t>(view)};
    std::mt19937_64 random(seeds);
    std::normal_distribution<double> normal;
    for (float& value : values) {
        const double mean = std::max(photons_ * std::exp(-value), 1e-9);
        const double count = mean > many_photons ? mean + std::sqrt(mean) * normal(random)
                                                 : std::poisson_distribution<int>(mean)(random);
        value = static_cast<float>(std::log(photons_ / std::max(count, 0.5)));
    }
}

}  // namespace conetrack
