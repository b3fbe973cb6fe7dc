#pragma once

#include <vector>

#include "core/image.h"

namespace conetrack {

/// Smooths each column over about `sigma` rows, at a cost that does not depend on it.
Image smoothed_down(Image image, double sigma);

/// When each breath is deepest, in frames. `heights` are finite, and fall as the lungs fill.
std::vector<double> inhale_frames(const std::vector<double>& heights);

/// The median length of a breath, in frames. There must be two inhales.
double breath_length(const std::vector<double>& inhales);

/// Rises evenly from 0 at one inhale to 1 at the next, as in 4D CT. Heights may be NaN where a target was lost, and
/// so are the phases of a breath that was lost for long. Empty if there are fewer than three inhales.
std::vector<double> phases_of(const std::vector<double>& heights);

/// With each NaN replaced by a line between its finite neighbours, or by the nearest one.
std::vector<double> bridged(std::vector<double> values);

/// From the 5th to the 95th percentile of the finite values, or 0.
double spread_of(const std::vector<double>& values);

}  // namespace conetrack
