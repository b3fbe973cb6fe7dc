#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <vector>

namespace itk {
class ImageIOBase;  // NOLINT(cppcoreguidelines-virtual-class-destructor): ITK's own.
}

namespace conetrack {

/// Where the images of an uncompressed stack lie, each row after row.
struct PlainViews {
    std::filesystem::path file;
    std::vector<std::size_t> offsets;
    bool is_big_endian = false;

    /// For MetaImage, NRRD, NIfTI and TIFF. `data_file` is the one that the header names, if any.
    static std::optional<PlainViews> find(itk::ImageIOBase& io, const std::filesystem::path& data_file);
};

}  // namespace conetrack
