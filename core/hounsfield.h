#pragma once

namespace conetrack {

/// At the effective energy of a kV imager.
inline constexpr double water_per_mm = 0.02;

/// Values below this are air in Hounsfield units: nothing in 1/mm comes near it.
inline constexpr float air_like_hu = -400;

/// Relative to water. Padding below air, and NaN, give 0.
constexpr float density_from_hu(float hu) {
    return hu > -1000 ? 1 + hu / 1000 : 0;
}

}  // namespace conetrack
