#include "datasets/volume_writer.h"

#include <fmt/ranges.h>
#include <itkMetaImageIO.h>
#include <itkNiftiImageIO.h>
#include <itkNrrdImageIO.h>
#include <oneapi/tbb/parallel_for.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <fstream>

#include "core/error.h"
#include "core/numbers.h"
#include "datasets/binary_file.h"
#include "datasets/file_names.h"
#include "datasets/gzip_writer.h"
#include "datasets/itk_io.h"
#include "datasets/tiff_pages.h"

namespace conetrack {

namespace fs = std::filesystem;

namespace {

bool is_tiff(const fs::path& file) {
    return has_ending(file, {".tif", ".tiff"});
}

bool has_detached_data(const fs::path& file) {
    return has_ending(file, {".mhd", ".nhdr"});
}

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
        throw_unwritable(destination, cause);
    }
}

/// ITK writes whole volumes only, so it makes just the header: that of one voxel, with the sizes put in.
std::string header_of(const Grid& grid, int volumes, const fs::path& path, const fs::path& destination) {
    Grid one_voxel = grid;
    one_voxel.size = {1, 1, 1};
    const std::vector<float> zeros(volumes);
    write_with_itk(one_voxel, volumes, zeros.data(), path, destination);
    const BinaryFile small(path);
    std::string header(small.size() - (has_detached_data(path) ? 0 : std::min(small.size(), sizeof(float) * volumes)),
                       0);
    small.read(0, std::as_writable_bytes(std::span(header)));
    fs::remove(path);

    constexpr std::size_t nifti_header_bytes = 352;
    constexpr std::size_t nifti_sizes_at = 42;
    const std::string field = has_ending(path, {".mha", ".mhd"}) ? "\nDimSize = " : "\nsizes: ";
    if (has_ending(path, {".nii"}) && header.size() == nifti_header_bytes) {
        const Eigen::Array3<std::int16_t> sizes = Eigen::Array3i(grid.size.data()).cast<std::int16_t>();
        std::memcpy(&header[nifti_sizes_at], sizes.data(), sizeof(sizes));
    } else if (const std::size_t at = header.find(field + "1 1 1"); at != std::string::npos) {
        header.replace(at + field.size(), std::strlen("1 1 1"), fmt::to_string(fmt::join(grid.size, " ")));
    } else {
        throw FileError(destination, "could not be written in full");
    }
    return header;
}

/// The voxels of all volumes, in runs of about a megabyte.
class Pieces {
public:
    explicit Pieces(std::span<const VolumeSource* const> volumes)
        : volumes_(volumes), voxels_(volumes.front()->grid().voxels()), per_volume_(divide_up(voxels_, length)) {}

    [[nodiscard]] std::size_t count() const { return per_volume_ * volumes_.size(); }
    [[nodiscard]] std::size_t first_voxel(std::size_t piece) const {
        return piece / per_volume_ * voxels_ + piece % per_volume_ * length;
    }

    [[nodiscard]] std::span<const float> read(std::size_t piece, Eigen::ArrayXf& room) const {
        const std::size_t first = piece % per_volume_ * length;
        room.resize(length);
        return volumes_[piece / per_volume_]->read(first, {room.data(), std::min(length, voxels_ - first)});
    }

private:
    static constexpr std::size_t length = 1U << 18U;

    std::span<const VolumeSource* const> volumes_;
    std::size_t voxels_;
    std::size_t per_volume_;
};

}  // namespace

void check_volume_name(const fs::path& file, int volumes) {
    if (!is_tiff(file)) {
        writer_for(file);
    } else if (volumes > 1) {
        throw SettingError(fmt::format("{}: TIFF cannot hold a 4D volume; use .nrrd, .nii or .mha", file.string()));
    }
}

bool PlainVolumeFile::suits(const fs::path& name) {
    return has_ending(name, {".mha", ".mhd", ".nrrd", ".nhdr", ".nii"});
}

PlainVolumeFile::PlainVolumeFile(const Grid& grid, int volumes, const PendingFile& file)
    : file_(&file),
      header_(header_of(grid, volumes, file.path(), file.destination())),
      place_{.file = file.path(), .offset = header_.size(), .output = file.destination()} {
    if (has_detached_data(file.path())) {
        place_.file.replace_extension(".raw");
        place_.offset = 0;
    }
    place_.reserve(grid.bytes() * volumes);
}

void PlainVolumeFile::write_header() const {
    std::ofstream stream(file_->path(), place_.offset == 0 ? std::ios::out : std::ios::in);
    stream << header_;
    stream.close();
    if (!stream) {
        throw_unwritable(file_->destination(), errno);
    }
}

void write_volumes(std::span<const VolumeSource* const> volumes, const PendingFile& file) {
    const Grid& grid = volumes.front()->grid();
    const auto count = static_cast<int>(volumes.size());
    check_volume_name(file.destination(), count);
    const Pieces pieces(volumes);
    if (is_tiff(file.path())) {
        write_tiff_pages(*volumes.front(), file);
    } else if (has_ending(file.path(), {".gz"})) {
        write_gzip(file, header_of(grid, count, file.path().replace_extension(), file.destination()), pieces.count(),
                   [&](std::size_t piece, Eigen::ArrayXf& room) { return std::as_bytes(pieces.read(piece, room)); });
    } else {
        const PlainVolumeFile plain(grid, count, file);
        RawVolume voxels(grid, plain.place());
        tbb::parallel_for(std::size_t{0}, pieces.count(), [&](std::size_t piece) {
            Eigen::ArrayXf room;
            voxels.write(pieces.first_voxel(piece), pieces.read(piece, room));
        });
        voxels.close();
        plain.write_header();
    }
}

void write_volumes(std::span<const Volume> volumes, const PendingFile& file) {
    std::vector<const VolumeSource*> sources;
    std::ranges::transform(volumes, std::back_inserter(sources), [](const Volume& volume) { return &volume; });
    write_volumes(sources, file);
}

void write_volume(const VolumeSource& volume, const PendingFile& file) {
    write_volumes(std::array{&volume}, file);
}

}  // namespace conetrack
