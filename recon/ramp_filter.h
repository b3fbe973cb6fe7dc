#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

namespace conetrack {

enum class FilterWindow : std::uint8_t { ram_lak, shepp_logan, cosine, hamming, hann };

/// In the order of the enumeration.
inline constexpr std::array<std::string_view, 5> filter_names{"ram-lak", "shepp-logan", "cosine", "hamming", "hann"};

/// The ramp filter for pixels of unit width.
struct RampFilter {
    std::vector<float> response;  ///< For each FFT bin, divided by the length.
    double gain = 0;              ///< The sum of the kernel's magnitudes.

    /// For rows padded to at least `min_length`. `cutoff` is a share of the Nyquist frequency, in (0, 1], of
    /// pixels that are `binning` times finer.
    RampFilter(int min_length, FilterWindow window, double cutoff, int binning = 1);
};

}  // namespace conetrack
