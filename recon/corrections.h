#pragma once

#include <memory>
#include <optional>

#include "core/image.h"
#include "kernels/correction/correction_plan.h"
#include "kernels/line_integrals/line_integrals.h"

namespace conetrack {

/// See docs/corrections.md. By default, nothing is corrected.
struct Corrections {
    std::shared_ptr<const Image> rings{};      ///< From `find_rings`.
    double hardening = 0;                      ///< The weight of a line integral's square.
    double scatter = 0;                        ///< Its total, as a share of the primary beam times its line integral.
    double glare = 0;                          ///< Likewise, as a share of the primary beam.
    std::optional<double> scatter_width_mm{};  ///< The kernel's standard deviation on the panel.
    std::shared_ptr<const Image> beam{};       ///< From `beam_profile`. Without it, the beam is even.

    [[nodiscard]] bool has_scatter() const { return scatter > 0 || glare > 0; }
    bool operator==(const Corrections&) const = default;
};

/// The panel's longer side.
double panel_extent_mm(const ScanGeometry& geometry);

inline double usual_scatter_width_mm(const ScanGeometry& geometry) {
    return 0.15 * panel_extent_mm(geometry);
}

/// A small picture of the logarithm of the air's intensity, such as a bowtie filter shapes it. Null if it is even.
std::shared_ptr<const Image> beam_profile(const PixelCalibration& calibration, PanelSize panel);

/// The geometry's pixels are `binning` times those of the rings.
CorrectionPlan plan_correction(const Corrections& corrections, const ScanGeometry& geometry, int binning = 1);

}  // namespace conetrack
