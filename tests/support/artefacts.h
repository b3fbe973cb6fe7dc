#pragma once

#include <cstdint>
#include <vector>

#include "core/geometry.h"

// Each spoils a stack of line integrals as physics does, pixel by pixel and in float64.

namespace conetrack {

std::vector<float> with_noise(std::vector<float> stack, double photons, std::uint32_t seed);

enum class RingKind : std::uint8_t { every_pixel, every_column, some_columns };

std::vector<float> with_rings(std::vector<float> stack, PanelSize panel, RingKind kind, std::uint32_t seed);

/// Three energies whose mean attenuation is that of the stack.
std::vector<float> with_hardening(std::vector<float> stack);

struct ScatterKernel {
    double share;
    double width_mm;
    double glare = 0;  ///< The flat has it too.
};

/// The sum of Gaussian kernels, of a beam that ends at the panel's edges. `air` has one level for each column.
std::vector<float> with_scatter(std::vector<float> stack, const ScanGeometry& geometry,
                                const std::vector<ScatterKernel>& kernels, const std::vector<double>& air = {});

}  // namespace conetrack
