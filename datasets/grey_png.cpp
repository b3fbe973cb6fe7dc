#include "datasets/grey_png.h"

#include <itksys/Base64.h>
#include <png.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <vector>

#include "core/error.h"

namespace conetrack {

std::string grey_png(const Image& image) {
    std::vector<float> sorted;
    std::ranges::copy_if(image.reshaped(), std::back_inserter(sorted),
                         [](float value) { return std::isfinite(value); });
    sorted.resize(std::max<std::size_t>(sorted.size(), 1));
    std::ranges::sort(sorted);
    const float black = sorted[sorted.size() / 100];
    const float range = std::max(sorted[sorted.size() * 998 / 1000] - black, std::numeric_limits<float>::min());
    const Eigen::Array<std::uint8_t, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor> grey =
        image.isFinite().select(255 * ((image - black) / range).max(0).min(1), 0).round().cast<std::uint8_t>();

    png_image header{};
    header.version = PNG_IMAGE_VERSION;
    header.width = grey.cols();
    header.height = grey.rows();
    header.format = PNG_FORMAT_GRAY;
    png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(header);
    std::string bytes(size, '\0');
    if (png_image_write_to_memory(&header, bytes.data(), &size, 0, grey.data(), 0, nullptr) == 0) {
        throw Error(std::string("a picture could not be encoded: ") + std::data(header.message));
    }
    bytes.resize(size);
    return bytes;
}

std::string grey_png_address(const Image& image) {
    const std::string bytes = grey_png(image);
    std::string text(bytes.size() * 4 / 3 + 4, '\0');
    text.resize(itksysBase64_Encode(reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size(),
                                    reinterpret_cast<unsigned char*>(text.data()), 0));
    return "data:image/png;base64," + text;
}

}  // namespace conetrack
