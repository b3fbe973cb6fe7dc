#include "kernels/line_integrals/line_integrals.h"

#include <fmt/format.h>

#include "core/error.h"

namespace conetrack {

void check_usable(const ProjectionSource& source, int view, std::size_t unusable_pixels) {
    const std::size_t pixels = source.shape().panel.pixels();
    if (10 * unusable_pixels > 9 * pixels) {
        throw FileError(source.view_name(view),
                        fmt::format("{} of {} pixels are NaN, infinite, or intensities at or below the dark level",
                                    unusable_pixels, pixels));
    }
}

}  // namespace conetrack
