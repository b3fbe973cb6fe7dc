#pragma once

namespace conetrack {

/// At the effective energy of a kV imager.
inline constexpr double water_per_mm = 0.02;

/// The attenuations, in 1/mm, that are 0 and -1000 HU.
struct HounsfieldScale {
    double water = water_per_mm;
    double air = 0;

    [[nodiscard]] double gain() const { return 1000 / (water - air); }
    [[nodiscard]] double offset() const { return -1000 - air * gain(); }
};

/// Values below this are air in Hounsfield units: nothing in 1/mm comes near it.
inline constexpr float air_like_hu = -400;

/// Relative to water. Padding below air, and NaN, give 0.
constexpr float density_from_hu(float hu) {
    return hu > -1000 ? 1 + hu / 1000 : 0;
}

}  // namespace conetrack
