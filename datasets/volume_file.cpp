#include "datasets/volume_file.h"

#include <fmt/format.h>
#include <itkMetaImageIO.h>
#include <itkNiftiImageIO.h>
#include <itkNrrdImageIO.h>
#include <itkTIFFImageIO.h>
#include <oneapi/tbb/parallel_for.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <system_error>

#include "core/error.h"
#include "core/limits.h"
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

void write_with_itk(const Grid& grid, int volumes, const float* values, const fs::path& path,
                    const fs::path& destination) {
    const unsigned dimensions = volumes > 1 ? 4 : 3;
    const auto io = writer_for(path);
    io->SetNumberOfDimensions(dimensions);
    io->SetPixelTypeInfo(values);
    Eigen::Matrix4d direction = Eigen::Matrix4d::Identity();
    direction.topLeftCorner<3, 3>() = grid.direction;
    itk::ImageIORegion region(dimensions);
    for (unsigned axis = 0; axis < dimensions; ++axis) {
        io->SetDimensions(axis, axis < 3 ? grid.size.at(axis) : volumes);
        io->SetSpacing(axis, axis < 3 ? grid.spacing_mm[axis] : 1);
        io->SetOrigin(axis, axis < 3 ? grid.origin_mm[axis] : 0);
        io->SetDirection(axis,
                         std::vector<double>(direction.col(axis).begin(), direction.col(axis).begin() + dimensions));
        region.SetSize(axis, io->GetDimensions(axis));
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
void write_compressed_nifti(const Grid& grid, int volumes, std::span<const float> values, const PendingFile& file) {
    constexpr std::size_t header_bytes = 352;
    constexpr std::size_t sizes_at = 42;
    Grid one_voxel = grid;
    one_voxel.size = {1, 1, 1};
    const fs::path plain = file.path().replace_extension();
    write_with_itk(one_voxel, volumes, values.data(), plain, file.destination());
    std::vector header = BinaryFile(plain).bytes(0, header_bytes);
    fs::remove(plain);
    std::array<std::int16_t, 3> sizes{};
    std::ranges::transform(grid.size, sizes.begin(), [](int size) { return static_cast<std::int16_t>(size); });
    std::memcpy(&header[sizes_at], sizes.data(), sizeof(sizes));
    if (!write_gzip(file.path(), header, std::as_bytes(values))) {
        throw FileError(file.destination(), "cannot be written: " + std::generic_category().message(errno));
    }
}

void write_values(const Grid& grid, std::span<const float> values, const PendingFile& file) {
    const auto volumes = static_cast<int>(values.size() / grid.voxels());
    check_volume_name(file.destination(), volumes);
    if (has_ending(file.path(), {".gz"})) {
        write_compressed_nifti(grid, volumes, values, file);
        return;
    }
    write_with_itk(grid, volumes, values.data(), file.path(), file.destination());
    if (file.bytes_written() <= values.size_bytes()) {
        throw FileError(file.destination(), "could not be written in full");
    }
}

std::vector<Volume> read_all(const fs::path& file, ImageFile::Dimensions dimensions) {
    const ImageFile image(file, dimensions);
    try {
        std::vector<Volume> volumes;
        const std::size_t voxels = volumes.emplace_back(image.grid()).grid().voxels();
        if (image.volumes() == 1) {
            image.read(0, image.shape().views, PixelType::float32, std::as_writable_bytes(volumes[0].values()));
            return volumes;
        }
        check_host_memory(2.0 * sizeof(float) * static_cast<double>(voxels) * image.volumes(), "reading it");
        Buffer<float> all(voxels * image.volumes());
        image.read(0, image.shape().views, PixelType::float32, std::as_writable_bytes(all.span()));
        while (std::ssize(volumes) < image.volumes()) {
            volumes.emplace_back(image.grid());
        }
        tbb::parallel_for(0, image.volumes(), [&](int index) {
            std::copy_n(all.data() + index * voxels, voxels, volumes[index].values().data());
        });
        return volumes;
    } catch (const FileError&) {
        throw;
    } catch (const Error& error) {
        throw FileError(file, error.what());
    }
}

}  // namespace

void check_volume_name(const fs::path& file, int volumes) {
    writer_for(file);
    if (volumes > 1 && has_ending(file, {".tif", ".tiff"})) {
        throw SettingError(fmt::format("{}: TIFF cannot hold a 4D volume; use .nrrd, .nii or .mha", file.string()));
    }
}

void write_volume(const Volume& volume, const PendingFile& file) {
    write_values(volume.grid(), volume.values(), file);
}

void write_volumes(std::span<const Volume> volumes, const PendingFile& file) {
    if (volumes.size() == 1) {
        write_volume(volumes.front(), file);
        return;
    }
    const Grid& grid = volumes.front().grid();
    Buffer<float> all(grid.voxels() * volumes.size());
    tbb::parallel_for(std::size_t{0}, volumes.size(), [&](std::size_t index) {
        std::ranges::copy(volumes[index].values(), all.data() + index * grid.voxels());
    });
    write_values(grid, all.span(), file);
}

Volume read_volume(const fs::path& file) {
    return std::move(read_all(file, ImageFile::Dimensions::up_to_three).front());
}

std::vector<Volume> read_volumes(const fs::path& file) {
    return read_all(file, ImageFile::Dimensions::up_to_four);
}

bool is_4d_file(const fs::path& file) {
    return has_ending(file, {".mha", ".mhd", ".nrrd", ".nhdr", ".nii", ".nii.gz"}) &&
           ImageFile(file, ImageFile::Dimensions::up_to_four).volumes() > 1;
}

}  // namespace conetrack
