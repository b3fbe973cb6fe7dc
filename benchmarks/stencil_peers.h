#pragma once

#include <span>

namespace conetrack {

// Heat7 and Heat19 as plain OpenMP loops over a cube. They leave out its faces.
void openmp_heat7(const float* from, float* to, long side, float rate);
void openmp_heat19(const float* from, float* to, long side, float rate);

/// The time that ITK's GradientAnisotropicDiffusionImageFilter takes on a cube.
double itk_diffusion_seconds(std::span<const float> values, int side, int iterations);

}  // namespace conetrack
