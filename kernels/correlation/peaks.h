#pragma once

#include <optional>
#include <vector>

#include "core/image.h"
#include "kernels/correlation/correlation_math.h"

namespace conetrack {

struct Peak {
    Vector2 place;  ///< In the map, to a fraction of a pixel.
    double score = 0;
    bool on_border = false;  ///< The true peak may lie outside the search.
};

/// Fits a parabola along each axis.
Peak refine_peak(const PeakScores& scores, PanelSize map);
Peak refine_peak(const Image& scores, int x, int y);

/// Fits a Gaussian along each axis where the scores allow, which suits the narrow peaks of particle images.
Peak refine_narrow_peak(const PeakScores& scores, PanelSize map);

/// None if the whole map is `no_match`. Of equal scores, the first in reading order wins.
std::optional<Peak> highest_peak(const Image& scores);

/// The highest local maxima above 0, best first.
std::vector<Peak> highest_peaks(const Image& scores, int most);

}  // namespace conetrack
