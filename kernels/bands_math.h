#pragma once

namespace conetrack {

/// Some rows of a panel, or slices of a volume, held side by side: `count` of them from `first` on, with `gap` left out
/// after the first half. Two bands with a gap are each other's mirror image.
struct Bands {
    int first = 0;
    int count = 0;
    int gap = 0;

    [[nodiscard]] constexpr int end() const { return first + count + gap; }

    /// Where the one at `index` lies in the whole.
    [[nodiscard]] constexpr int place(int index) const { return first + index + (2 * index >= count ? gap : 0); }

    /// The inverse of `place`.
    [[nodiscard]] constexpr int index(int place) const {
        return place - first - (2 * (place - first) >= count + gap ? gap : 0);
    }
};

}  // namespace conetrack
