#pragma once

#include <algorithm>
#include <cmath>
#include <span>

namespace conetrack {

/// Takes the median magnitude of Gaussian noise to its standard deviation.
inline constexpr float deviations_per_median = 1.4826F;

/// Reorders the values, of which there must be some.
inline float quantile(std::span<float> values, double share) {
    const auto place = values.begin() + std::lround(share * static_cast<double>(values.size() - 1));
    std::ranges::nth_element(values, place);
    return *place;
}

}  // namespace conetrack
