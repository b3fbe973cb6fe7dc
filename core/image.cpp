#include "core/image.h"

#include "core/numbers.h"

namespace conetrack {

Image binned_image(Image image, int column_bin, int row_bin) {
    if (column_bin == 1 && row_bin == 1) {
        return image;
    }
    Image sums = Image::Zero(image.rows() / row_bin, image.cols() / column_bin);
    for (Eigen::Index row = 0; row < sums.rows(); ++row) {
        auto line = image.row(row * row_bin);
        for (int part = 1; part < row_bin; ++part) {
            line += image.row(row * row_bin + part);
        }
        for (int part = 0; part < column_bin; ++part) {
            sums.row(row) += line(Eigen::seqN(part, sums.cols(), column_bin));
        }
    }
    sums /= static_cast<float>(column_bin * row_bin);
    return sums;
}

Image thumbnail(const ProjectionSource& source, int view, int side) {
    const Image image = read_image(source, view);
    const auto shorter = static_cast<int>(std::min(image.rows(), image.cols()));
    const Image binned = binned_image(image.isFinite().select(image, 0), divide_up(shorter, side));
    return binned / binned.abs().mean();
}

}  // namespace conetrack
