#pragma once

#include <array>
#include <span>
#include <string_view>
#include <vector>

#include "core/geometry.h"
#include "core/hounsfield.h"

namespace conetrack {

struct Ellipsoid {
    Vector3 centre_mm;
    Vector3 half_axes_mm;
    double added_per_mm = 0;  ///< Shapes that overlap add up.
    double turn_deg = 0;      ///< About z.
};

/// An object with exact projections, in LPS.
class Phantom {
public:
    explicit Phantom(const std::vector<Ellipsoid>& shapes);

    static constexpr std::array<std::string_view, 3> names{"thorax", "shepp-logan", "metal"};
    static Phantom named(std::string_view name);

    /// The thorax's tumour.
    static Ellipsoid tumour();

    /// The thorax, placed so that the tumour rests at the isocentre, with the tumour and the lungs' vessels shifted.
    static Phantom breathing_thorax(const Vector3& shift_mm);

    /// 1 within the tumour of the breathing thorax at rest.
    static Phantom resting_target();

    /// That of a planning CT of the breathing thorax.
    static Grid planning_grid();

    /// The attenuation at the centre of each voxel of one slice, in 1/mm.
    void sample(const Grid& grid, int z, std::span<float> slice) const;

    /// The line integral through each pixel's centre.
    void project(const ViewGeometry& view, PanelSize panel, std::span<float> line_integrals) const;

private:
    struct Shape {
        Vector3 centre_mm;
        Matrix3 to_unit_ball;
        double added_per_mm;
    };

    std::vector<Shape> shapes_;
};

/// Uneven breaths of about 4 s and 12 mm, mostly along z and with some hysteresis. It is 0 at time 0.
Vector3 breathing_shift_mm(double time_s);

}  // namespace conetrack
