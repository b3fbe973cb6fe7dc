#pragma once

#include <algorithm>
#include <bit>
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

/// The least power of two times 1, 3 or 5, from 32 up, which FFT libraries are fast on.
constexpr int fast_fft_length(int least) {
    const auto power = static_cast<int>(std::bit_ceil(static_cast<unsigned>(std::max(least, 32))));
    for (const int eighths : {5, 6}) {
        if (power / 8 * eighths >= least) {
            return power / 8 * eighths;
        }
    }
    return power;
}

}  // namespace conetrack
