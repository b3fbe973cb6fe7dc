#include "datasets/dicom_header.h"

#include <gdcmReader.h>
#include <gdcmSequenceOfItems.h>

#include <algorithm>
#include <iterator>
#include <locale>
#include <sstream>

#include "core/error.h"
#include "datasets/dicom_tags.h"
#include "datasets/image_series.h"

namespace conetrack {

std::optional<DicomHeader> DicomHeader::read(const std::filesystem::path& file) {
    gdcm::Reader reader;
    reader.SetFileName(file.c_str());
    const gdcm::Tag pixels(0x7FE0, 0x0010);
    if (std::error_code absent;
        !std::filesystem::is_regular_file(file, absent) || !reader.CanRead() || !reader.ReadUpToTag(pixels, {pixels})) {
        return std::nullopt;
    }
    DicomHeader header;
    header.elements_ = std::make_shared<gdcm::DataSet>(reader.GetFile().GetDataSet());
    return header.has(tag::sop_class) || header.has(tag::rows) ? std::optional(header) : std::nullopt;
}

bool DicomHeader::has(std::uint32_t tag) const {
    return elements_->FindDataElement(gdcm::Tag(tag));
}

std::string DicomHeader::text(std::uint32_t tag) const {
    const gdcm::ByteValue* value = has(tag) ? elements_->GetDataElement(gdcm::Tag(tag)).GetByteValue() : nullptr;
    if (value == nullptr || value->GetPointer() == nullptr) {
        return {};
    }
    std::string text(value->GetPointer(), value->GetLength());
    text.erase(text.find_last_not_of(std::string_view(" \0", 2)) + 1);
    return text.erase(0, text.find_first_not_of(' '));
}

std::vector<double> DicomHeader::numbers(std::uint32_t tag) const {
    std::string list = text(tag);
    std::ranges::replace(list, '\\', ' ');
    std::istringstream stream(list);
    stream.imbue(std::locale::classic());
    const std::vector<double> values(std::istream_iterator<double>(stream), {});
    return stream.eof() ? values : std::vector<double>();
}

std::optional<double> DicomHeader::number(std::uint32_t tag) const {
    const std::vector<double> values = numbers(tag);
    return values.empty() ? std::nullopt : std::optional(values.front());
}

std::optional<double> DicomHeader::binary_float(std::uint32_t tag) const {
    const gdcm::ByteValue* value = has(tag) ? elements_->GetDataElement(gdcm::Tag(tag)).GetByteValue() : nullptr;
    float number = 0;
    const bool found = value != nullptr && value->GetLength() == sizeof(number) &&
                       value->GetBuffer(reinterpret_cast<char*>(&number), sizeof(number));
    return found ? std::optional<double>(number) : std::nullopt;
}

std::vector<DicomHeader> DicomHeader::items(std::uint32_t tag) const {
    std::vector<DicomHeader> result;
    if (has(tag)) {
        const auto sequence = elements_->GetDataElement(gdcm::Tag(tag)).GetValueAsSQ();
        for (std::size_t number = 1; sequence.GetPointer() != nullptr && number <= sequence->GetNumberOfItems();
             ++number) {
            result.emplace_back().elements_ =
                std::make_shared<gdcm::DataSet>(sequence->GetItem(number).GetNestedDataSet());
        }
    }
    return result;
}

std::vector<DicomFile> find_dicom_images(const std::filesystem::path& folder) {
    std::vector<DicomFile> images;
    for (const auto& file : list_files(folder)) {
        if (const auto header = DicomHeader::read(file); header && header->has(tag::rows)) {
            images.push_back({.path = file, .header = *header});
            if (header->text(tag::series) != images.front().header.text(tag::series)) {
                throw FileError(folder, "holds more than one DICOM series; keep each in a folder of its own");
            }
        }
    }
    std::ranges::stable_sort(
        images, {}, [](const DicomFile& image) { return image.header.number(tag::instance_number).value_or(0); });
    return images;
}

}  // namespace conetrack
