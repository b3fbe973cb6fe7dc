#include "datasets/volume_file.h"

#include <fmt/format.h>
#include <itkMetaImageIO.h>
#include <itkNiftiImageIO.h>
#include <itkNrrdImageIO.h>
#include <itkTIFFImageIO.h>

#include <cerrno>
#include <system_error>

#include "core/error.h"
#include "datasets/file_names.h"
#include "datasets/image_file.h"
#include "datasets/itk_io.h"

namespace conetrack {

namespace fs = std::filesystem;

namespace {

itk::ImageIOBase::Pointer writer_for(const fs::path& file) {
    const std::string name = file.filename();
    const auto ends = [&](const auto&... endings) { return (name.ends_with(endings) || ...); };
    if (ends(".mha", ".mhd")) {
        return itk::MetaImageIO::New().GetPointer();
    }
    if (ends(".nrrd", ".nhdr")) {
        return itk::NrrdImageIO::New().GetPointer();
    }
    if (ends(".nii", ".nii.gz")) {
        return itk::NiftiImageIO::New().GetPointer();
    }
    if (has_ending(file, {".tif", ".tiff"})) {
        const auto tiff = itk::TIFFImageIO::New();
        tiff->SetCompressionToNoCompression();
        return tiff.GetPointer();
    }
    throw SettingError(
        fmt::format("{}: a volume's name must end in .mha, .mhd, .nrrd, .nhdr, .nii, .nii.gz or .tif", file.string()));
}

}  // namespace

void check_volume_name(const fs::path& file) {
    writer_for(file);
}

void write_volume(const Volume& volume, const PendingFile& file) {
    const Grid& grid = volume.grid();
    const auto io = writer_for(file.destination());
    io->SetNumberOfDimensions(3);
    io->SetPixelTypeInfo(volume.values().data());
    itk::ImageIORegion region(3);
    for (unsigned axis = 0; axis < 3; ++axis) {
        io->SetDimensions(axis, grid.size.at(axis));
        io->SetSpacing(axis, grid.spacing_mm[axis]);
        io->SetOrigin(axis, grid.origin_mm[axis]);
        io->SetDirection(axis, std::vector<double>(grid.direction.col(axis).begin(), grid.direction.col(axis).end()));
        region.SetSize(axis, grid.size.at(axis));
    }
    io->SetIORegion(region);
    io->SetFileName(file.path());
    errno = 0;
    with_itk_errors(file.destination(), "cannot be written", [&] { io->Write(volume.values().data()); });

    // Most of ITK's writers carry on past a full disk, so the system's own report is all there is.
    if (const int cause = errno; cause == ENOSPC || cause == EDQUOT || cause == EFBIG || cause == EIO) {
        throw FileError(file.destination(), "cannot be written: " + std::generic_category().message(cause));
    }
    if (!has_ending(file.path(), {".gz"}) && file.bytes_written() <= volume.values().size_bytes()) {
        throw FileError(file.destination(), "could not be written in full");
    }
}

Volume read_volume(const fs::path& file) {
    const ImageFile image(file);
    try {
        Volume volume(image.grid());
        image.read(0, image.shape().views, PixelType::float32, std::as_writable_bytes(volume.values()));
        return volume;
    } catch (const FileError&) {
        throw;
    } catch (const Error& error) {
        throw FileError(file, error.what());
    }
}

}  // namespace conetrack
