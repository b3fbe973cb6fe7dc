#pragma once

#include <array>
#include <vector>

#include "core/volume.h"
#include "kernels/sheets/sheet_plan.h"
#include "recon/coverage.h"

namespace conetrack {

/// Rises along the axis for each mm towards it.
struct SlopeRange {
    double lowest;
    double highest;
};

/// The voxels to solve for, so that a wanted grid comes out right. Whatever a ray passes through must be among them,
/// or it would pile up at the rim. They are on the wanted grid's lattice.
struct Domain {
    Grid grid;
    Vector2 axis_mm;  ///< From the first voxel's centre, along the first two index axes.
    double radius_mm = 0;
    std::vector<SlopeRange> slopes;  ///< For each view, of the rays that are used.

    /// With `whole_width` it holds the cylinder of `radius_mm`; otherwise only the wanted columns that are in the field
    /// of view, and a margin.
    static Domain around(const Grid& wanted, const UprightScan& scan, double field_radius_mm, double radius_mm,
                         bool whole_width);

    /// Of the planes across x, and then of those across y.
    [[nodiscard]] std::vector<IndexSpan> spans() const;
};

/// Cuts the wanted grid out of a domain's slices.
class DomainWindow final : public VolumeSink {
public:
    /// Voxels farther than `mask_mm` from the axis, and those outside the domain, become 0. None is below `lowest`.
    DomainWindow(const Domain& domain, const Grid& wanted, double mask_mm, float lowest, VolumeSink& sink);

    void write_slice(int z, std::span<const float> values) override;

private:
    std::array<int, 3> from_size_;
    std::array<int, 3> size_;
    std::array<int, 3> offset_{};  ///< The domain's index of the first wanted voxel.
    std::vector<IndexSpan> rows_;
    float lowest_;
    VolumeSink* sink_;
};

}  // namespace conetrack
