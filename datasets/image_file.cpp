#include "datasets/image_file.h"

#include <fmt/format.h>
#include <itkMetaImageIO.h>

#include <algorithm>
#include <cstdint>
#include <fstream>
#include <utility>

#include "core/buffer.h"
#include "core/error.h"
#include "core/limits.h"
#include "datasets/file_names.h"
#include "datasets/itk_io.h"
#include "datasets/text_file.h"

namespace conetrack {

namespace fs = std::filesystem;

struct ImageFile::Reader {
    itk::ImageIOBase::Pointer io;

    [[nodiscard]] bool is(std::string_view class_name) const { return io->GetNameOfClass() == class_name; }
};

namespace {

/// Grey pictures are often saved with three equal channels, or with transparency.
template <class Stored, class Pixel>
void convert_from(const fs::path& file, const std::byte* stored, std::size_t channels, std::span<Pixel> pixels) {
    const auto* values = reinterpret_cast<const Stored*>(stored);
    for (Pixel& pixel : pixels) {
        if (channels >= 3 && (values[0] != values[1] || values[0] != values[2])) {
            throw FileError(file, "is a colour image; projections and volumes must be grey");
        }
        pixel = static_cast<Pixel>(values[0]);  // NOLINT(bugprone-signed-char-misuse): a number, not a character.
        values += channels;
    }
}

template <class Pixel, class... Stored>
void convert_any(const fs::path& file, const itk::ImageIOBase& io, const std::byte* stored,
                 std::span<std::byte> bytes) {
    const std::span pixels(reinterpret_cast<Pixel*>(bytes.data()), bytes.size() / sizeof(Pixel));
    const auto attempt = [&]<class Type>() {
        const bool matches = io.GetComponentType() == itk::ImageIOBase::MapPixelType<Type>::CType;
        if (matches) {
            convert_from<Type>(file, stored, io.GetNumberOfComponents(), pixels);
        }
        return matches;
    };
    if (!(attempt.template operator()<Stored>() || ...)) {
        throw FileError(file, "has pixels of a type that cannot be used");
    }
}

}  // namespace

ImageFile::ImageFile(fs::path file, Dimensions dimensions)
    : file_(std::move(file)), reader_(std::make_unique<Reader>()) {
    std::error_code failure;
    if (!fs::is_regular_file(file_, failure)) {
        throw FileError(file_, failure ? failure.message() : "is not a file");
    }
    if (!std::ifstream(file_)) {
        throw FileError(file_, "cannot be opened for reading");
    }
    with_itk_errors(file_, "has a damaged header", [&] { read_header(dimensions == Dimensions::up_to_four ? 4 : 3); });
}

ImageFile::~ImageFile() = default;

void ImageFile::read_header(unsigned most_dimensions) {
    reader_->io = itk_reader_for(file_);
    if (reader_->io.IsNull()) {
        throw FileError(file_,
                        fs::is_empty(file_)
                            ? "is empty"
                            : "is damaged, or not an image in a known format (MetaImage, NRRD, NIfTI, TIFF, PNG, ...)");
    }
    itk::ImageIOBase& io = *reader_->io;
    io.SetFileName(file_);
    io.ReadImageInformation();

    const unsigned dimensions = io.GetNumberOfDimensions();
    const auto size = [&](unsigned axis) {
        return axis < dimensions ? static_cast<std::int64_t>(io.GetDimensions(axis)) : 1;
    };
    for (unsigned axis = most_dimensions; axis < dimensions; ++axis) {
        if (size(axis) != 1) {
            throw FileError(file_,
                            fmt::format("has {} dimensions; at most {} can be used here", dimensions, most_dimensions));
        }
    }
    check_scan_size(size(0), size(1), size(2));
    check_scan_size(size(0), size(1), size(2) * std::min<std::int64_t>(size(3), max_views + 1));
    if (io.GetComponentType() == itk::IOComponentEnum::UNKNOWNCOMPONENTTYPE) {
        throw FileError(file_, "has pixels of an unknown type");
    }
    const auto kind = io.GetPixelType();
    if (io.GetNumberOfComponents() != 1 && (io.GetNumberOfComponents() > 4 || kind == itk::IOPixelEnum::COMPLEX ||
                                            (has_coordinates() && kind == itk::IOPixelEnum::VECTOR))) {
        throw FileError(file_, fmt::format("has {} values a pixel; one is needed", io.GetNumberOfComponents()));
    }
    grid_.size = {static_cast<int>(size(0)), static_cast<int>(size(1)), static_cast<int>(size(2))};
    const unsigned used = std::min(dimensions, 3U);
    for (unsigned axis = 0; axis < used; ++axis) {
        grid_.spacing_mm[axis] = std::abs(io.GetSpacing(axis));
        grid_.origin_mm[axis] = io.GetOrigin(axis);
        for (unsigned part = 0; part < used; ++part) {
            grid_.direction(part, axis) = io.GetDirection(axis)[part] * (io.GetSpacing(axis) < 0 ? -1 : 1);
        }
    }
    const auto pitch_mm = grid_.spacing_mm.head<2>().array();
    if (has_coordinates() &&
        !((pitch_mm > 1e-6).all() && (pitch_mm < 1e6).all() && (grid_.origin_mm.array().abs() < 1e6).all())) {
        throw FileError(file_, "has a pixel spacing or an origin that is not between a nanometre and a kilometre");
    }
    const bool counts =
        io.GetComponentType() == itk::IOComponentEnum::USHORT || io.GetComponentType() == itk::IOComponentEnum::UCHAR;
    shape_ = {.panel = {.columns = grid_.size[0], .rows = grid_.size[1]},
              .views = grid_.size[2] * static_cast<int>(size(3)),
              .pixel_type = counts ? PixelType::uint16 : PixelType::float32};
}

bool ImageFile::has_integer_pixels() const {
    const auto type = reader_->io->GetComponentType();
    return type != itk::IOComponentEnum::FLOAT && type != itk::IOComponentEnum::DOUBLE;
}

std::string ImageFile::stored_type() const {
    return fmt::format("{}-bit {}", 8 * reader_->io->GetComponentSize(), has_integer_pixels() ? "integer" : "float");
}

bool ImageFile::has_coordinates() const {
    return !reader_->is("TIFFImageIO") && !reader_->is("PNGImageIO") && !reader_->is("BMPImageIO");
}

fs::path ImageFile::data_file() const {
    if (auto* meta = dynamic_cast<itk::MetaImageIO*>(reader_->io.GetPointer())) {
        return file_.parent_path() / meta->GetMetaImagePointer()->ElementDataFileName();
    }
    if (has_ending(file_, {".nhdr"})) {  // ITK does not pass this field on.
        for (const std::string& line : read_lines(file_)) {
            if (line.starts_with("data file:") || line.starts_with("datafile:")) {
                return file_.parent_path() / trimmed(line.substr(line.find(':') + 1));
            }
        }
    }
    return {};
}

bool ImageFile::reads_single_slices() const {
    auto* meta = dynamic_cast<itk::MetaImageIO*>(reader_->io.GetPointer());
    return meta != nullptr && volumes() == 1 && meta->CanStreamRead() && meta->GetMetaImagePointer()->BinaryData();
}

void ImageFile::read(int first, int count, PixelType type, std::span<std::byte> pixels) const {
    itk::ImageIOBase& io = *reader_->io;
    itk::ImageIORegion region(io.GetNumberOfDimensions());
    for (unsigned axis = 0; axis < io.GetNumberOfDimensions(); ++axis) {
        region.SetIndex(axis, axis == 2 ? first : 0);
        region.SetSize(axis, axis == 2 ? count / volumes() : io.GetDimensions(axis));
    }
    io.SetUseStreamedReading(count < shape_.views);
    io.SetIORegion(region);

    with_itk_errors(file_, "is cut short or damaged", [&] {
        if (is_stored_as(type)) {
            itk_read(io, pixels.first(count * shape_.panel.pixels() * io.GetComponentSize()));
            return;
        }
        const std::size_t stored_bytes =
            region.GetNumberOfPixels() * io.GetNumberOfComponents() * io.GetComponentSize();
        check_host_memory(static_cast<double>(stored_bytes + pixels.size()), "reading it");
        Buffer<std::byte> stored(stored_bytes);
        itk_read(io, stored.span());
        convert(stored.data(), type, pixels);
    });
}

std::optional<PlainViews> ImageFile::plain_views() const {
    std::optional<PlainViews> views;
    with_itk_errors(file_, "has a damaged header", [&] { views = PlainViews::find(*reader_->io, data_file()); });
    return views;
}

std::size_t ImageFile::stored_pixel_bytes() const {
    return reader_->io->GetComponentSize();
}

bool ImageFile::is_stored_as(PixelType type) const {
    const auto wanted = type == PixelType::uint16 ? itk::IOComponentEnum::USHORT : itk::IOComponentEnum::FLOAT;
    return reader_->io->GetComponentType() == wanted && reader_->io->GetNumberOfComponents() == 1;
}

void ImageFile::convert(const std::byte* stored, PixelType type, std::span<std::byte> pixels) const {
    if (type == PixelType::uint16) {
        convert_any<std::uint16_t, unsigned char, unsigned short>(file_, *reader_->io, stored, pixels);
    } else {
        convert_any<float, signed char, unsigned char, short, unsigned short, int, unsigned, long, unsigned long,
                    long long, unsigned long long, float, double>(file_, *reader_->io, stored, pixels);
    }
}

}  // namespace conetrack
