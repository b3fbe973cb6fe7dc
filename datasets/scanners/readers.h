#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "datasets/dicom_header.h"
#include "datasets/frames/frame.h"
#include "datasets/image_stack.h"
#include "datasets/scanners/scanner_record.h"

// One reader for each scanner, from the file that describes the scan. docs/scanners.md gives their conventions.
// All throw FileError.

namespace conetrack {

ImageStack read_truebeam(const std::filesystem::path& scan_xml, ImageSeries series);
ImageStack read_obi(const std::filesystem::path& projection_info_xml, ImageSeries series);
ImageStack read_xvi(const std::filesystem::path& frames_xml, ImageSeries series);
ImageStack read_nikon(const std::filesystem::path& xtekct);
ImageStack read_skyscan(const std::filesystem::path& log);
ImageStack read_walnut(const std::filesystem::path& geom);

/// Whether the images are from a source that turns, as `read_dicom_rotation` needs.
bool is_dicom_rotation(const std::vector<DicomFile>& files);
ImageStack read_dicom_rotation(const std::vector<DicomFile>& files);

/// For files that come without their images.
ScannerRecord describe_obi(const std::filesystem::path& projection_info_xml);
ScannerRecord describe_nikon(const std::filesystem::path& xtekct);
ScannerRecord describe_skyscan(const std::filesystem::path& log);

// What the readers share.

/// Checks the record's geometry, and blames its first description.
ImageStack with_record(ImageStack stack, ScannerRecord record);

/// Centred, and as seen from the source with row 0 at the top.
PanelLayout upright_layout(PanelSize size, const Vector2& pitch_mm);

/// One of `patient_positions`, from that or from words such as "HeadFirstSupine". Empty stays empty, and other
/// words give `unknown_patient_position`.
std::string patient_position_in(const std::string& text);

/// A whole number from 1 to `most`.
int count_in(const std::filesystem::path& file, std::string_view name, double value, int most);

/// Opens the TIFF images that `record` describes. There may be one more than it has poses if that closes the circle.
ImageStack with_numbered_images(const std::filesystem::path& folder, const std::string& prefix, ScannerRecord record);

/// Leaves out frames that are empty or were not exposed, and tells the record of them and of the others' exposures.
std::vector<Frame> usable_frames(const ImageSeries& series, ScannerRecord& record);

}  // namespace conetrack
