#pragma once

#include <memory>
#include <vector>

#include "recon/fdk.h"
#include "recon/thinned_scan.h"

namespace conetrack {

/// A small copy of a scan, to try corrections on. It always computes on the host, so every device gets the same values.
class CoarseScan {
public:
    CoarseScan(const ProjectionSource& source, const PixelCalibration& calibration, int threads,
               const Progress& progress = {});

    // The geometry is that of the whole scan. Rings are not corrected. Both use the current oneTBB arena.

    /// Thin slices about the source's plane, which hold the field of view.
    [[nodiscard]] Volume middle_slices(const ScanGeometry& geometry, const Corrections& corrections) const;

    /// The mean within about 1% of the field's width of a point. Throws SettingError if that is outside the field.
    [[nodiscard]] double value_at(const ScanGeometry& geometry, const Corrections& corrections,
                                  const Vector3& point_mm) const;

    /// Whether the object reaches well past the field of view, which brightens the rim.
    [[nodiscard]] bool is_truncated(const ScanGeometry& geometry) const;

private:
    [[nodiscard]] Volume reconstruct(const ScanGeometry& coarse, const Grid& grid, double cutoff,
                                     Corrections corrections) const;

    Sampling sampling_;
    PanelSize panel_;
    std::vector<float> line_integrals_;
    std::unique_ptr<Device> host_;
};

}  // namespace conetrack
