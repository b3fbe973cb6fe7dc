#include "datasets/tiff_pages.h"

#include <tiffio.h>

#include <array>
#include <cerrno>
#include <cstdint>
#include <memory>

namespace conetrack {
namespace {

using Tiff = std::unique_ptr<TIFF, decltype(&TIFFClose)>;

/// Its messages are dropped: the caller says what went wrong.
Tiff open_tiff(const std::filesystem::path& file, const char* mode) {
    const std::unique_ptr<TIFFOpenOptions, decltype(&TIFFOpenOptionsFree)> options(TIFFOpenOptionsAlloc(),
                                                                                   TIFFOpenOptionsFree);
    const auto drop = [](TIFF*, void*, const char*, const char*, va_list) { return 1; };
    TIFFOpenOptionsSetErrorHandlerExtR(options.get(), drop, nullptr);
    TIFFOpenOptionsSetWarningHandlerExtR(options.get(), drop, nullptr);
    return {TIFFOpenExt(file.c_str(), mode, options.get()), TIFFClose};
}

template <class Value>
std::size_t field(const Tiff& tiff, std::uint32_t tag) {
    Value value = 0;
    TIFFGetFieldDefaulted(tiff.get(), tag, &value);
    return value;
}

auto form_of_page(const Tiff& tiff) {
    return std::array{field<std::uint32_t>(tiff, TIFFTAG_IMAGEWIDTH), field<std::uint32_t>(tiff, TIFFTAG_IMAGELENGTH),
                      field<std::uint16_t>(tiff, TIFFTAG_BITSPERSAMPLE),
                      field<std::uint16_t>(tiff, TIFFTAG_SAMPLEFORMAT)};
}

bool is_plain_page(const Tiff& tiff, std::size_t pixel_bytes) {
    const auto is = [&](std::uint32_t tag, std::size_t value) { return field<std::uint16_t>(tiff, tag) == value; };
    if (TIFFIsTiled(tiff.get()) != 0 || !is(TIFFTAG_COMPRESSION, COMPRESSION_NONE) || !is(TIFFTAG_SAMPLESPERPIXEL, 1) ||
        !is(TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK) || !is(TIFFTAG_ORIENTATION, ORIENTATION_TOPLEFT) ||
        !is(TIFFTAG_FILLORDER, FILLORDER_MSB2LSB) || !is(TIFFTAG_BITSPERSAMPLE, 8 * pixel_bytes)) {
        return false;
    }
    for (std::uint32_t strip = 1; strip < TIFFNumberOfStrips(tiff.get()); ++strip) {
        if (TIFFGetStrileOffset(tiff.get(), strip) - TIFFGetStrileOffset(tiff.get(), strip - 1) !=
            TIFFStripSize64(tiff.get())) {
            return false;
        }
    }
    return TIFFGetStrileOffset(tiff.get(), 0) != 0;
}

}  // namespace

std::optional<PlainViews> plain_tiff_pages(const std::filesystem::path& file, std::size_t pixel_bytes) {
    const Tiff tiff = open_tiff(file, "rm");
    if (!tiff) {
        return std::nullopt;
    }
    PlainViews pages{.file = file, .offsets = {}, .is_big_endian = TIFFIsBigEndian(tiff.get()) != 0};
    const auto first = form_of_page(tiff);
    do {
        if (!is_plain_page(tiff, pixel_bytes) || form_of_page(tiff) != first) {
            return std::nullopt;
        }
        pages.offsets.push_back(TIFFGetStrileOffset(tiff.get(), 0));
    } while (TIFFReadDirectory(tiff.get()) != 0);
    return pages;
}

void write_tiff_pages(const VolumeSource& volume, const PendingFile& file) {
    constexpr std::size_t most_classic_bytes = 1U << 31U;
    const Grid& grid = volume.grid();
    const Tiff tiff = open_tiff(file.path(), grid.bytes() > most_classic_bytes ? "w8" : "w");
    if (!tiff) {
        throw_unwritable(file.destination(), errno);
    }
    const auto set = [&](std::uint32_t tag, auto... values) { TIFFSetField(tiff.get(), tag, values...); };
    Buffer<float> room(grid.slice_voxels());
    for (int z = 0; z < grid.size[2]; ++z) {
        set(TIFFTAG_IMAGEWIDTH, grid.size[0]);
        set(TIFFTAG_IMAGELENGTH, grid.size[1]);
        set(TIFFTAG_ROWSPERSTRIP, grid.size[1]);
        set(TIFFTAG_SAMPLESPERPIXEL, 1);
        set(TIFFTAG_BITSPERSAMPLE, 32);
        set(TIFFTAG_SAMPLEFORMAT, SAMPLEFORMAT_IEEEFP);
        set(TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK);
        set(TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG);
        set(TIFFTAG_RESOLUTIONUNIT, RESUNIT_INCH);
        set(TIFFTAG_XRESOLUTION, 25.4 / grid.spacing_mm.x());
        set(TIFFTAG_YRESOLUTION, 25.4 / grid.spacing_mm.y());
        set(TIFFTAG_SUBFILETYPE, FILETYPE_PAGE);
        set(TIFFTAG_PAGENUMBER, z, grid.size[2]);
        // NOLINTNEXTLINE(*-const-cast): libtiff only reads a raw strip.
        auto* const values = const_cast<float*>(volume.read_slice(z, room.span()).data());
        if (TIFFWriteRawStrip(tiff.get(), 0, values, static_cast<tmsize_t>(grid.slice_bytes())) < 0 ||
            TIFFWriteDirectory(tiff.get()) == 0) {
            throw_unwritable(file.destination(), errno);
        }
    }
}

}  // namespace conetrack
