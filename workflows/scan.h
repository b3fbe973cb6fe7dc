#pragma once

#include <filesystem>
#include <memory>

#include "recon/coverage.h"
#include "workflows/scan_geometry.h"

namespace conetrack {

/// Projections, paired with their geometry.
struct Scan {
    ImageStack stack;
    std::shared_ptr<const GeometrySource> source;
    ScanGeometry geometry;  ///< As the settings correct it, in the patient's frame.
    std::string patient_position;
    bool axis_is_horizontal = false;  ///< In the stored images.
    Orbit orbit;
    Coverage coverage;

    /// Of the first view.
    [[nodiscard]] double source_to_axis_mm() const { return orbit.radial_mm(geometry.views[0].source_mm).norm(); }
    [[nodiscard]] double source_to_panel_mm() const;
};

/// Such as "360 views of 512 x 384 pixels: full scan".
std::string describe(const Scan& scan);

/// Tells the listener of files that were left out.
ImageStack open_projections(const ScanSettings& settings, const JobListener& listener);

/// What a scanner's files leave open and the settings do not give, each as "subject: choice".
std::vector<std::string> assumptions_for(const ScanSettings& settings, const ImageStack& stack);

void note_assumptions(const ScanSettings& settings, const ImageStack& stack, const JobListener& listener);

/// Whether the input is a video, or DICOM frames from which nothing can be reconstructed.
bool is_fluoroscopy(const ScanSettings& settings);

/// As the settings correct it, in the patient's frame. Throws GeometryError or LimitError.
ScanGeometry patient_geometry(const ImageStack& stack, const GeometrySource& source, const ScanSettings& settings);

/// Throws an Error that names the file if the views cover too little. It reads no file, and does not look for the axis.
Scan place_scan(ImageStack stack, std::shared_ptr<const GeometrySource> source, const ScanSettings& settings);

}  // namespace conetrack
