#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/geometry.h"
#include "datasets/image_series.h"

namespace gdcm {
class DataSet;
}

namespace conetrack {

/// The elements of a DICOM file before its pixels, or of one item of a sequence. Tags are written 0xGGGGEEEE.
class DicomHeader {
public:
    /// None if the file is not DICOM.
    static std::optional<DicomHeader> read(const std::filesystem::path& file);

    /// Without padding. Empty if the element is absent.
    [[nodiscard]] std::string text(std::uint32_t tag) const;

    /// Of a DS or IS element. Empty if it is absent or is not all numbers.
    [[nodiscard]] std::vector<double> numbers(std::uint32_t tag) const;
    [[nodiscard]] std::optional<double> number(std::uint32_t tag) const;

    /// Of an FL element.
    [[nodiscard]] std::optional<double> binary_float(std::uint32_t tag) const;

    /// Of an SS element, or a US one below 32,768.
    [[nodiscard]] std::optional<int> binary_short(std::uint32_t tag) const;

    [[nodiscard]] std::vector<DicomHeader> items(std::uint32_t tag) const;

    /// An Enhanced file's items of one functional group: the shared one, or one for each frame.
    [[nodiscard]] std::vector<DicomHeader> functional_group(std::uint32_t group) const;

    /// The first of those, or this header where there is none.
    [[nodiscard]] DicomHeader group_or_top(std::uint32_t group) const;

    [[nodiscard]] bool has(std::uint32_t tag) const;

private:
    [[nodiscard]] std::string_view bytes(std::uint32_t tag) const;

    std::shared_ptr<const gdcm::DataSet> elements_;
};

struct DicomFile {
    std::filesystem::path path;
    DicomHeader header;
};

/// The DICOM images in a folder, by instance number. Throws FileError if they are of more than one series.
std::vector<DicomFile> find_dicom_images(const std::filesystem::path& folder);

/// Those of a folder that holds no other series of images, or the one file if it is DICOM.
std::vector<DicomFile> dicom_files_of(const std::filesystem::path& path);

ImageSeries series_of(const std::vector<DicomFile>& files);

/// From column to column, and from row to row.
std::optional<Vector2> panel_pitch_mm(const DicomHeader& header);

}  // namespace conetrack
