#pragma once

#include <concepts>
#include <numbers>

namespace conetrack {

inline constexpr double pi = std::numbers::pi;

constexpr double radians(double angle_deg) {
    return angle_deg * pi / 180;
}
constexpr double degrees(double angle_rad) {
    return angle_rad * 180 / pi;
}

template <std::integral T>
constexpr T divide_up(T count, T group) {
    return (count + group - 1) / group;
}

template <std::integral T>
constexpr T round_up(T count, T group) {
    return divide_up(count, group) * group;
}

}  // namespace conetrack
