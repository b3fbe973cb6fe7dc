#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>
#include <string>

#include "core/grid.h"
#include "core/projection_source.h"
#include "datasets/plain_views.h"

namespace conetrack {

/// A grey 2D or 3D image in a format that ITK reads. An object serves one thread at a time.
class ImageFile {
public:
    enum class Dimensions : std::uint8_t { up_to_three, up_to_four };

    /// Reads the header. Throws FileError if it is missing, damaged or past the limits.
    explicit ImageFile(std::filesystem::path file, Dimensions dimensions = Dimensions::up_to_three);
    ~ImageFile();

    /// Unsigned 8- and 16-bit pixels are given as uint16, and all others as float32.
    [[nodiscard]] const StackShape& shape() const { return shape_; }
    [[nodiscard]] const Grid& grid() const { return grid_; }

    /// Along a fourth axis. The shape then counts the slices of all.
    [[nodiscard]] int volumes() const { return shape_.views / grid_.size[2]; }

    [[nodiscard]] bool has_integer_pixels() const;
    [[nodiscard]] std::string stored_type() const;

    /// False for TIFF, PNG and BMP, whose resolution fields are set by habit rather than by the detector.
    [[nodiscard]] bool has_coordinates() const;

    /// The file with the pixels, if a MetaImage header names one.
    [[nodiscard]] std::filesystem::path data_file() const;

    /// Whether one slice costs only its own share of the file.
    [[nodiscard]] bool reads_single_slices() const;

    /// `count` must be all slices unless `reads_single_slices()`.
    void read(int first, int count, PixelType type, std::span<std::byte> pixels) const;

    /// Where its slices can be read without ITK, if anywhere.
    [[nodiscard]] std::optional<PlainViews> plain_views() const;

    // For such pixels. Any thread may call these.
    [[nodiscard]] std::size_t stored_pixel_bytes() const;
    [[nodiscard]] bool is_stored_as(PixelType type) const;
    void convert(const std::byte* stored, PixelType type, std::span<std::byte> pixels) const;

private:
    struct Reader;

    void read_header(unsigned most_dimensions);

    std::filesystem::path file_;
    std::unique_ptr<Reader> reader_;
    StackShape shape_;
    Grid grid_;
};

}  // namespace conetrack
