#pragma once

#include <optional>
#include <vector>

#include "kernels/device.h"
#include "recon/corrections.h"
#include "recon/coverage.h"
#include "recon/ramp_filter.h"

namespace conetrack {

struct FdkOptions {
    FilterWindow filter = FilterWindow::ram_lak;
    double cutoff = 1;                     ///< As a share of the Nyquist frequency.
    bool extend = true;                    ///< Continue truncated projections past the panel.
    bool mask = true;                      ///< Leave voxels outside the field of view at 0.
    std::optional<Precision> precision{};  ///< By default half, unless that would cost a quarter of an HU.
    PixelCalibration calibration;          ///< By default, pixels are line integrals already.
    Corrections corrections{};
    std::vector<Vector3> shifts_mm{};  ///< For each view, how far the object has moved; or none. The result is at rest.
    int binning = 1;  ///< The filter and the rings are those for pixels which are this many times finer.
    Share share{};    ///< Of the slices, where several processes make one volume.
};

/// The grid's third axis must be the rotation axis, as `fit_grid` makes it.
FbpPlan plan_fdk(const ScanGeometry& geometry, const Grid& grid, const FdkOptions& options);

/// Throws GeometryError unless the images have the geometry's number and size.
void check_pairing(const ScanGeometry& geometry, const ProjectionSource& source);

/// Feldkamp, Davis and Kress (1984), in 1/mm. The weighting follows from the scan's Coverage.
FbpReport fdk(Device& device, const ScanGeometry& geometry, const ProjectionSource& source, const Grid& grid,
              VolumeSink& sink, const FdkOptions& options = {}, const Progress& progress = {});

}  // namespace conetrack
