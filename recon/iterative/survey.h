#pragma once

#include "recon/fdk.h"

namespace conetrack {

/// How fast a ray's weight in TV reconstruction falls with its line integral. At one half, photon noise disturbs all
/// voxels alike, so one strength smooths them alike.
inline constexpr float weight_fading = 0.5F;

/// A band beyond the field of view takes up what a wrong air level adds to every ray.
inline constexpr double least_widening = 1.03;

/// What a few views tell of the object and of the noise.
struct Survey {
    double radius_mm = 0;           ///< About the axis, within which the object lies. At least the field of view's.
    bool is_truncated = false;      ///< The object reaches past the field of view.
    double attenuation_per_mm = 0;  ///< Its typical value.

    /// The deviation of the mean line integral over a square of 1 mm at the axis, times the ray's fading.
    double noise_mm = 0;

    /// The noise is measured on squares of about `cell_mm`. Uses the current oneTBB arena.
    static Survey of(const UprightScan& scan, const Coverage& coverage, const ProjectionSource& source,
                     const FdkOptions& options, double cell_mm);
};

}  // namespace conetrack
