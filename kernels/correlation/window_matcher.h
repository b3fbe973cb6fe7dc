#pragma once

#include <span>
#include <vector>

#include "core/image.h"
#include "kernels/correlation/window_math.h"

namespace conetrack {

struct MatchPlan {
    static constexpr int least_window = 8;
    static constexpr int largest_window = 512;
    static constexpr int farthest_search = 60;

    /// How far `refine` looks.
    static constexpr int near_search = 3;

    WindowGrid grid{};
    int search = 0;  ///< To either side, in pixels.

    /// Throws SettingError.
    void validate() const;
};

/// A field on a WindowGrid, which is continued smoothly to every pixel.
class Deformation {
public:
    /// `u` and `v` have a value for each window.
    Deformation(const WindowGrid& grid, const Image& u, const Image& v);

    /// Those of u and then of v, each with a row for every node of `span_of_row`, and the image's columns.
    [[nodiscard]] const Image& lines() const { return lines_; }

private:
    Image lines_;
};

/// Finds each window of one image in another, by the score of a Correlator. The images must have a contrast near 1
/// and a mean near 0, which is what lies outside them. It serves one thread at a time, and uses the current oneTBB
/// arena. Peaks are for the windows in reading order, in maps whose middle is no shift.
class WindowMatcher {
public:
    virtual ~WindowMatcher() = default;

    /// Both images must stay as they are for the calls below.
    virtual std::vector<PeakScores> match(const Image& first, const Image& second) = 0;

    /// Matches the same images again, with the second taken at each pixel plus the field.
    virtual std::vector<PeakScores> refine(const Deformation& field) = 0;

    /// Matches the first image with itself, as far as `refine` looks.
    virtual std::vector<PeakScores> match_itself() = 0;
};

}  // namespace conetrack
