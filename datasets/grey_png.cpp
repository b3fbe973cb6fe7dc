#include "datasets/grey_png.h"

#include <itksys/Base64.h>
#include <png.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <vector>

#include "core/error.h"
#include "core/quantile.h"

namespace conetrack {

Image grey_levels(const Image& image) {
    std::vector<float> sorted;
    std::ranges::copy_if(image.reshaped(), std::back_inserter(sorted),
                         [](float value) { return std::isfinite(value); });
    sorted.resize(std::max<std::size_t>(sorted.size(), 1));
    const float black = quantile(sorted, 0.01);
    const float range = std::max(quantile(sorted, 0.998) - black, std::numeric_limits<float>::min());
    return image.isFinite().select(((image - black) / range).max(0).min(1), 0);
}

std::string png_of(const Image& levels, int channels) {
    const Eigen::Array<std::uint8_t, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor> stored =
        (255 * levels).round().cast<std::uint8_t>();
    png_image header{};
    header.version = PNG_IMAGE_VERSION;
    header.width = stored.cols() / channels;
    header.height = stored.rows();
    header.format = channels == 1 ? PNG_FORMAT_GRAY : PNG_FORMAT_RGB;
    png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(header);
    std::string bytes(size, '\0');
    if (png_image_write_to_memory(&header, bytes.data(), &size, 0, stored.data(), 0, nullptr) == 0) {
        throw Error(std::string("a picture could not be encoded: ") + std::data(header.message));
    }
    bytes.resize(size);
    return bytes;
}

std::string grey_png(const Image& image) {
    return png_of(grey_levels(image), 1);
}

std::string grey_png_address(const Image& image) {
    const std::string bytes = grey_png(image);
    std::string text(bytes.size() * 4 / 3 + 4, '\0');
    text.resize(itksysBase64_Encode(reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size(),
                                    reinterpret_cast<unsigned char*>(text.data()), 0));
    return "data:image/png;base64," + text;
}

}  // namespace conetrack
