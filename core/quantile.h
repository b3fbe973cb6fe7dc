#pragma once

#include <algorithm>
#include <cmath>
#include <span>

namespace conetrack {

/// Reorders the values, of which there must be some.
inline float quantile(std::span<float> values, double share) {
    const auto place = values.begin() + std::lround(share * static_cast<double>(values.size() - 1));
    std::ranges::nth_element(values, place);
    return *place;
}

}  // namespace conetrack
