#include <itkGradientAnisotropicDiffusionImageFilter.h>
#include <itkImage.h>

#include <algorithm>

#include "benchmarks/stencil_peers.h"
#include "core/stopwatch.h"

namespace conetrack {

double itk_diffusion_seconds(std::span<const float> values, int side, int iterations) {
    using Cube = itk::Image<float, 3>;
    const auto cube = Cube::New();
    cube->SetRegions(Cube::SizeType::Filled(side));
    cube->Allocate();
    std::ranges::copy(values, cube->GetBufferPointer());
    const auto filter = itk::GradientAnisotropicDiffusionImageFilter<Cube, Cube>::New();
    filter->SetInput(cube);
    filter->SetTimeStep(0.05);
    filter->SetNumberOfIterations(iterations);
    filter->SetConductanceScalingUpdateInterval(iterations);  // Its faster way: the gradient is measured only once.
    const Stopwatch stopwatch;
    filter->Update();
    return stopwatch.seconds();
}

}  // namespace conetrack
