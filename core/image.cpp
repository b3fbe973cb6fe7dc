#include "core/image.h"

namespace conetrack {

Image binned_image(Image image, int bin) {
    if (bin == 1) {
        return image;
    }
    Image sums = Image::Zero(image.rows() / bin, image.cols() / bin);
    for (Eigen::Index row = 0; row < sums.rows(); ++row) {
        auto line = image.row(row * bin);
        for (int part = 1; part < bin; ++part) {
            line += image.row(row * bin + part);
        }
        for (int part = 0; part < bin; ++part) {
            sums.row(row) += line(Eigen::seqN(part, sums.cols(), bin));
        }
    }
    sums /= static_cast<float>(bin * bin);
    return sums;
}

}  // namespace conetrack
