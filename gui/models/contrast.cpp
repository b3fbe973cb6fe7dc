#include "gui/models/contrast.h"

#include <algorithm>
#include <cmath>

#include "tracking/statistics.h"

namespace conetrack {
namespace {

Contrast without_tails(const std::vector<float>& sample, double share) {
    const std::vector<double> values(sample.begin(), sample.end());
    return values.empty() ? Contrast() : Contrast::between(quantile(values, share), quantile(values, 1 - share));
}

}  // namespace

Contrast Contrast::between(double low, double high) {
    return {.level = (low + high) / 2, .window = high > low ? high - low : std::max(1e-3 * std::abs(low), 1e-6)};
}

Contrast Contrast::fitted(std::span<const float> values) {
    return without_tails(finite_sample(values), 0.003);
}

std::vector<float> finite_sample(std::span<const float> values) {
    constexpr std::size_t most = 30000;
    // Steps by the golden ratio fall into no pattern with rows or slices.
    constexpr double step = 0.6180339887498949;
    std::vector<float> sample;
    for (std::size_t index = 0; index < std::min(most, values.size()); ++index) {
        const double turns = step * static_cast<double>(index);
        const auto spread = static_cast<std::size_t>((turns - std::floor(turns)) * static_cast<double>(values.size()));
        if (const float value = values[values.size() <= most ? index : spread]; std::isfinite(value)) {
            sample.push_back(value);
        }
    }
    return sample;
}

Histogram Histogram::of(std::span<const float> values) {
    constexpr int bins = 96;
    const std::vector<float> sample = finite_sample(values);
    const Contrast range = without_tails(sample, 0.0005);
    Histogram histogram{.low = range.level - 0.55 * range.window,
                        .high = range.level + 0.55 * range.window,
                        .counts = std::vector<int>(bins)};
    for (const float value : sample) {
        if (const double bin = bins * (value - histogram.low) / (histogram.high - histogram.low);
            bin >= 0 && bin < bins) {
            ++histogram.counts[static_cast<std::size_t>(bin)];
        }
    }
    return histogram;
}

}  // namespace conetrack
