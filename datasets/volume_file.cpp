#include "datasets/volume_file.h"

#include <oneapi/tbb/parallel_for.h>

#include <algorithm>

#include "core/error.h"
#include "core/limits.h"
#include "datasets/file_names.h"
#include "datasets/image_file.h"

namespace conetrack {

namespace fs = std::filesystem;

namespace {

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
