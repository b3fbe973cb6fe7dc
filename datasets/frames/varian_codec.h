#pragma once

#include <cstddef>
#include <span>

#include "core/geometry.h"
#include "datasets/binary_file.h"

namespace conetrack {

/// Where the compressed pixels of a XIM or HND file are: a 2-bit length code for each pixel, and then its difference
/// from left + above - above left.
struct VarianStream {
    PanelSize size;
    std::size_t codes_at = 0;
    std::size_t code_bytes = 0;
    std::size_t differences_at = 0;
    std::size_t difference_bytes = 0;

    /// Throws FileError if the file is too short for an image of this size.
    void check(const BinaryFile& file) const;

    /// Throws FileError if the stream is damaged.
    void decode(const BinaryFile& file, std::span<float> pixels) const;
};

}  // namespace conetrack
