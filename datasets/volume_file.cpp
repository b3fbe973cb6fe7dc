#include "datasets/volume_file.h"

#include <fmt/format.h>
#include <itkMetaImageIO.h>
#include <itkNiftiImageIO.h>
#include <itkNrrdImageIO.h>
#include <itkTIFFImageIO.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <system_error>

#include "core/error.h"
#include "datasets/binary_file.h"
#include "datasets/file_names.h"
#include "datasets/gzip_writer.h"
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

void write_with_itk(const Grid& grid, const float* values, const fs::path& path, const fs::path& destination) {
    const auto io = writer_for(path);
    io->SetNumberOfDimensions(3);
    io->SetPixelTypeInfo(values);
    itk::ImageIORegion region(3);
    for (unsigned axis = 0; axis < 3; ++axis) {
        io->SetDimensions(axis, grid.size.at(axis));
        io->SetSpacing(axis, grid.spacing_mm[axis]);
        io->SetOrigin(axis, grid.origin_mm[axis]);
        io->SetDirection(axis, std::vector<double>(grid.direction.col(axis).begin(), grid.direction.col(axis).end()));
        region.SetSize(axis, grid.size.at(axis));
    }
    io->SetIORegion(region);
    io->SetFileName(path);
    errno = 0;
    with_itk_errors(destination, "cannot be written", [&] { io->Write(values); });

    // Most of ITK's writers carry on past a full disk, so the system's own report is all there is.
    if (const int cause = errno; cause == ENOSPC || cause == EDQUOT || cause == EFBIG || cause == EIO) {
        throw FileError(destination, "cannot be written: " + std::generic_category().message(cause));
    }
}

/// ITK compresses on one thread, so it only makes the header: that of one voxel, with the sizes put in.
void write_compressed_nifti(const Volume& volume, const PendingFile& file) {
    constexpr std::size_t header_bytes = 352;
    constexpr std::size_t sizes_at = 42;
    Grid one_voxel = volume.grid();
    one_voxel.size = {1, 1, 1};
    const fs::path plain = file.path().replace_extension();
    write_with_itk(one_voxel, volume.values().data(), plain, file.destination());
    std::vector header = BinaryFile(plain).bytes(0, header_bytes);
    fs::remove(plain);
    std::array<std::int16_t, 3> sizes{};
    std::ranges::transform(volume.grid().size, sizes.begin(), [](int size) { return static_cast<std::int16_t>(size); });
    std::memcpy(&header[sizes_at], sizes.data(), sizeof(sizes));
    if (!write_gzip(file.path(), header, std::as_bytes(volume.values()))) {
        throw FileError(file.destination(), "cannot be written: " + std::generic_category().message(errno));
    }
}

}  // namespace

void check_volume_name(const fs::path& file) {
    writer_for(file);
}

void write_volume(const Volume& volume, const PendingFile& file) {
    check_volume_name(file.destination());
    if (has_ending(file.path(), {".gz"})) {
        write_compressed_nifti(volume, file);
        return;
    }
    write_with_itk(volume.grid(), volume.values().data(), file.path(), file.destination());
    if (file.bytes_written() <= volume.values().size_bytes()) {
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
