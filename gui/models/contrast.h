#pragma once

#include <array>
#include <span>
#include <vector>

namespace conetrack {

/// The values from black to white.
struct Contrast {
    double level = 0;
    double window = 1;

    static Contrast between(double low, double high);

    /// Without the darkest and the brightest few of these values.
    static Contrast fitted(std::span<const float> values);

    [[nodiscard]] double low() const { return level - window / 2; }
    [[nodiscard]] double high() const { return level + window / 2; }
    bool operator==(const Contrast&) const = default;
};

struct ContrastPreset {
    const char* name;
    Contrast hu;
};

inline constexpr std::array contrast_presets{ContrastPreset{"Lung", {.level = -600, .window = 1500}},
                                             ContrastPreset{"Soft tissue", {.level = 40, .window = 400}},
                                             ContrastPreset{"Bone", {.level = 400, .window = 1800}}};

/// Enough of the finite values to stand for all, evenly spread.
std::vector<float> finite_sample(std::span<const float> values);

struct Histogram {
    double low = 0;
    double high = 1;
    std::vector<int> counts;

    /// Leaves out a few extreme values, such as metal.
    static Histogram of(std::span<const float> values);
};

}  // namespace conetrack
