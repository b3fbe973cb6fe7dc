#pragma once

#include <string>

#include "core/image.h"

namespace conetrack {

/// From 0 at the 1st to 1 at the 99.8th percentile, so that a little metal does not darken the rest. Pixels that are
/// not finite are 0.
Image grey_levels(const Image& image);

/// The bytes of an 8-bit PNG. Levels run from 0 to 1, and a pixel has one of them, or three for red, green and blue.
std::string png_of(const Image& levels, int channels);

std::string grey_png(const Image& image);

/// The same as a data: address, for a page that stands alone.
std::string grey_png_address(const Image& image);

}  // namespace conetrack
