#pragma once

#include <string>

#include "core/image.h"

namespace conetrack {

/// The bytes of an 8-bit PNG, from the 1st to the 99.8th percentile so that a little metal does not darken the rest.
/// Pixels that are not finite are black.
std::string grey_png(const Image& image);

/// The same as a data: address, for a page that stands alone.
std::string grey_png_address(const Image& image);

}  // namespace conetrack
