#include "datasets/dicom_header.h"

#include <gdcmReader.h>
#include <gdcmSequenceOfItems.h>

#include <algorithm>
#include <iterator>
#include <locale>
#include <sstream>

#include "core/error.h"
#include "datasets/dicom_check.h"
#include "datasets/dicom_tags.h"

namespace conetrack {
namespace {

template <class Value>
std::optional<Value> binary_value(std::string_view bytes) {
    Value value = 0;
    if (bytes.size() != sizeof(value)) {
        return std::nullopt;
    }
    bytes.copy(reinterpret_cast<char*>(&value), sizeof(value));
    return value;
}

}  // namespace

std::optional<DicomHeader> DicomHeader::read(const std::filesystem::path& file) {
    if (!is_sound_dicom(file)) {
        return std::nullopt;
    }
    gdcm::Reader reader;
    reader.SetFileName(file.c_str());
    if (const gdcm::Tag pixels(0x7FE0, 0x0010); !reader.CanRead() || !reader.ReadUpToTag(pixels, {pixels})) {
        return std::nullopt;
    }
    DicomHeader header;
    header.elements_ = std::make_shared<gdcm::DataSet>(reader.GetFile().GetDataSet());
    return header.has(tag::sop_class) || header.has(tag::rows) ? std::optional(header) : std::nullopt;
}

bool DicomHeader::has(std::uint32_t tag) const {
    return elements_->FindDataElement(gdcm::Tag(tag));
}

std::string_view DicomHeader::bytes(std::uint32_t tag) const {
    const gdcm::ByteValue* value = has(tag) ? elements_->GetDataElement(gdcm::Tag(tag)).GetByteValue() : nullptr;
    return value == nullptr || value->GetPointer() == nullptr
               ? std::string_view()
               : std::string_view(value->GetPointer(), value->GetLength());
}

std::string DicomHeader::text(std::uint32_t tag) const {
    std::string text(bytes(tag));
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
    return binary_value<float>(bytes(tag));
}

std::optional<int> DicomHeader::binary_short(std::uint32_t tag) const {
    return binary_value<std::int16_t>(bytes(tag));
}

std::vector<DicomHeader> DicomHeader::functional_group(std::uint32_t group) const {
    std::vector<DicomHeader> found;
    for (const std::uint32_t groups : {tag::shared_groups, tag::per_frame_groups}) {
        for (const DicomHeader& item : items(groups)) {
            std::ranges::copy(item.items(group), std::back_inserter(found));
        }
    }
    return found;
}

DicomHeader DicomHeader::group_or_top(std::uint32_t group) const {
    const std::vector<DicomHeader> found = functional_group(group);
    return found.empty() ? *this : found.front();
}

std::vector<DicomHeader> DicomHeader::items(std::uint32_t tag) const {
    std::vector<DicomHeader> result;
    // GDCM would parse any bytes as items, but only those that start as one have been checked.
    const bool is_untyped = has(tag) && (elements_->GetDataElement(gdcm::Tag(tag)).GetVR() & ~gdcm::VR::UN) == 0;
    if (has(tag) &&
        (bytes(tag).empty() || (is_untyped && bytes(tag).starts_with(std::string_view("\xFE\xFF\x00\xE0", 4))))) {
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

std::vector<DicomFile> dicom_files_of(const std::filesystem::path& path) {
    if (folder_of(path) == path) {
        return find_image_series(path).files.size() > 1 ? std::vector<DicomFile>() : find_dicom_images(path);
    }
    std::vector<DicomFile> files;
    if (const auto header = DicomHeader::read(path)) {
        files.push_back({.path = path, .header = *header});
    }
    return files;
}

ImageSeries series_of(const std::vector<DicomFile>& files) {
    ImageSeries series;
    std::ranges::transform(files, std::back_inserter(series.files), &DicomFile::path);
    return series;
}

std::optional<Vector2> panel_pitch_mm(const DicomHeader& header) {
    const DicomHeader pixels = header.group_or_top(tag::frame_pixel_properties);
    for (const std::uint32_t which : {tag::image_plane_pixel_spacing, tag::imager_pixel_spacing}) {
        if (const auto pitch = pixels.numbers(which); pitch.size() == 2 && std::ranges::min(pitch) > 0) {
            return Vector2(pitch[1], pitch[0]);
        }
    }
    return std::nullopt;
}

}  // namespace conetrack
