#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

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

    [[nodiscard]] std::vector<DicomHeader> items(std::uint32_t tag) const;
    [[nodiscard]] bool has(std::uint32_t tag) const;

private:
    std::shared_ptr<const gdcm::DataSet> elements_;
};

struct DicomFile {
    std::filesystem::path path;
    DicomHeader header;
};

/// The DICOM images in a folder, by instance number. Throws FileError if they are of more than one series.
std::vector<DicomFile> find_dicom_images(const std::filesystem::path& folder);

}  // namespace conetrack
