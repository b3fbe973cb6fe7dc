#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "core/projection_source.h"
#include "kernels/line_integrals/line_integrals.h"

namespace conetrack {

struct Flat {
    std::vector<float> pixels;
    double angle_deg = 0;
    double exposure = 1;
};

/// What is known of the detector's response. Images are empty or have the panel's size.
struct DetectorResponse {
    bool intensities = false;
    std::vector<float> dark;
    std::vector<Flat> flats;                  ///< Several are interpolated round the circle, by `angles_deg`.
    std::optional<double> air_level;          ///< Before the dark is subtracted. Used where there is no flat.
    std::optional<double> usual_air_level{};  ///< Used where there is neither, if the images show no air.
    std::vector<double> exposures{};          ///< One for each view, or none. Air levels are for an exposure of 1.
    std::vector<double> angles_deg{};
};

struct Calibration {
    PixelCalibration pixels;
    std::optional<double> estimated_air_level;  ///< Above the dark. Set if the views had to provide it.
    bool air_was_seen = true;
    std::size_t dead_pixels = 0;
};

/// A few views from all through a scan, for what has to be known before the rest is read.
class ViewSample {
public:
    /// Uses the current oneTBB arena.
    explicit ViewSample(const ProjectionSource& source);

    /// Whether two opposite edges are about as bright as anything, with something darker between: true of
    /// intensities, and hardly ever of line integrals.
    [[nodiscard]] bool looks_like_intensities() const;

    /// Finds the air level if need be, and pixels that are dead in the flat or stuck in every view.
    /// Throws FileError if a view is unusable.
    [[nodiscard]] Calibration calibrate(const DetectorResponse& response, const ScanGeometry& geometry) const;

private:
    [[nodiscard]] std::vector<float> patch_medians(const DetectorResponse& response) const;
    void estimate_air(const DetectorResponse& response, Calibration& calibration) const;
    [[nodiscard]] bool is_stuck(const PixelCalibration& calibration, int column, int row) const;

    const ProjectionSource* source_;
    PanelSize panel_;
    std::vector<int> indices_;
    std::vector<std::vector<float>> views_;
};

}  // namespace conetrack
