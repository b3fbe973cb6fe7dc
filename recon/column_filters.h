#pragma once

#include "core/image.h"

// Filters down the columns of an image, at a cost that does not grow with their reach. A column is continued past each
// end by a half turn about it, which keeps a slope.

namespace conetrack {

/// Three running means of 2 * reach + 1 rows: nearly a Gaussian with a standard deviation of reach + 1/2.
Image blurred_down(Image image, int reach);

/// What is finer than that blur. A cubic passes through it as nothing.
Image detail_down(const Image& image, int reach);

/// The mean square about each pixel.
Image power_down(const Image& image, int reach);

Image median_down(const Image& image, int reach);

Image second_differences_down(const Image& image);

}  // namespace conetrack
