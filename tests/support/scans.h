#pragma once

#include <span>
#include <string>
#include <vector>

#include "core/projection_source.h"
#include "core/volume.h"
#include "datasets/phantom.h"

namespace conetrack {

/// Source-axis 1000 mm and source-detector 1500 mm.
std::vector<GantryPose> circle(int views, double arc_deg = 360, double first_deg = 0);

/// On a centred panel that sees 130 mm about the axis.
ScanGeometry on_test_panel(const std::vector<GantryPose>& poses, PanelSize panel = {.columns = 192, .rows = 64});

/// An orbit with every kind of flex: offsets of source and panel, and both tilts.
std::vector<GantryPose> wobbly_circle(int views);

/// All of a phantom's views, as [view][row][column].
std::vector<float> project_all(const Phantom& phantom, const ScanGeometry& geometry);

/// Gaussian, with a standard deviation of 1.
Volume noise_on(const Grid& grid, unsigned seed);

double rms_difference(std::span<const float> a, std::span<const float> b);
double largest_difference(std::span<const float> a, std::span<const float> b);

constexpr double to_hu(double difference_per_mm) {
    return 1000 * difference_per_mm / water_per_mm;
}

}  // namespace conetrack
