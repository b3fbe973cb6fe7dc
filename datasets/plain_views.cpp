#include "datasets/plain_views.h"

#include <itkMetaImageIO.h>

#include <fstream>
#include <string>

#include "datasets/file_names.h"
#include "datasets/itk_io.h"
#include "datasets/text_file.h"
#include "datasets/tiff_pages.h"

namespace conetrack {

namespace fs = std::filesystem;

namespace {

/// Where all images follow each other.
struct Start {
    fs::path file;
    std::size_t offset;
};

std::optional<Start> in_meta_image(itk::MetaImageIO& io, const fs::path& data_file) {
    const MetaImage& header = *io.GetMetaImagePointer();
    if (!io.CanStreamRead() || !header.BinaryData() || header.HeaderSize() != 0) {
        return std::nullopt;
    }
    if (lower_case(header.ElementDataFileName()) != "local") {
        return fs::is_regular_file(data_file) ? std::optional(Start{data_file, 0}) : std::nullopt;
    }
    std::ifstream stream(io.GetFileName(), std::ios::binary);
    for (std::string line; std::getline(stream, line) && !stream.eof();) {
        if (trimmed(line).starts_with("ElementDataFile")) {
            return Start{io.GetFileName(), static_cast<std::size_t>(stream.tellg())};
        }
    }
    return std::nullopt;
}

std::optional<Start> in_nrrd(const fs::path& file, const fs::path& data_file) {
    std::ifstream stream(file, std::ios::binary);
    bool is_raw = false;
    bool is_detached = false;
    for (std::string line; std::getline(stream, line) && !line.empty() && line != "\r";) {
        const std::string field = lower_case(line.substr(0, line.find(':')));
        if (field.ends_with("skip")) {
            return std::nullopt;
        }
        is_raw = is_raw || line.starts_with("encoding: raw");
        is_detached = is_detached || field == "data file" || field == "datafile";
    }
    if (!is_raw || (is_detached ? !fs::is_regular_file(data_file) : !stream.good())) {
        return std::nullopt;
    }
    return is_detached ? Start{data_file, 0} : Start{file, static_cast<std::size_t>(stream.tellg())};
}

}  // namespace

std::optional<PlainViews> PlainViews::find(itk::ImageIOBase& io, const fs::path& data_file) {
    const fs::path file = io.GetFileName();
    const std::string_view format = io.GetNameOfClass();
    if (io.GetNumberOfComponents() != 1 || io.GetNumberOfDimensions() < 3) {
        return std::nullopt;
    }
    if (format == "TIFFImageIO") {
        auto pages = plain_tiff_pages(file, io.GetComponentSize());
        return pages && pages->offsets.size() == io.GetDimensions(2) ? std::move(pages) : std::nullopt;
    }
    std::optional<Start> start;
    bool is_big_endian = false;
    if (auto* meta = dynamic_cast<itk::MetaImageIO*>(&io)) {
        start = in_meta_image(*meta, data_file);
        is_big_endian = meta->GetMetaImagePointer()->BinaryDataByteOrderMSB();
    } else if (format == "NrrdImageIO") {
        start = in_nrrd(file, data_file);
        is_big_endian = io.GetByteOrder() == itk::IOByteOrderEnum::BigEndian;
    } else if (format == "NiftiImageIO" && has_ending(file, {".nii"}) && is_plain_nifti(io)) {
        start = Start{file, nifti_offset(io)};
    }
    if (!start) {
        return std::nullopt;
    }
    PlainViews views{.file = start->file, .offsets = {}, .is_big_endian = is_big_endian};
    for (std::size_t view = 0; view < io.GetDimensions(2); ++view) {
        views.offsets.push_back(start->offset +
                                view * io.GetDimensions(0) * io.GetDimensions(1) * io.GetComponentSize());
    }
    return views;
}

}  // namespace conetrack
