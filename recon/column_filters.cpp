#include "recon/column_filters.h"

#include <algorithm>

namespace conetrack {
namespace {

Image padded(const Image& image, Eigen::Index reach) {
    const Eigen::Index last = image.rows() - 1;
    Image result(image.rows() + 2 * reach, image.cols());
    result.middleRows(reach, image.rows()) = image;
    for (Eigen::Index k = 1; k <= reach; ++k) {
        result.row(reach - k) = 2 * image.row(0) - image.row(std::min(k, last));
        result.row(reach + last + k) = 2 * image.row(last) - image.row(last - std::min(k, last));
    }
    return result;
}

/// Leaves them in the first rows. Sums are float64, since a large value must leave no trace in small ones after it.
void take_running_means(Image& image, Eigen::Index rows, Eigen::Index reach) {
    const Eigen::Index columns = image.cols();
    const double share = 1.0 / static_cast<double>(2 * reach + 1);
    Eigen::ArrayXd sums = image.topRows(2 * reach).cast<double>().colwise().sum().transpose();
    for (Eigen::Index row = 0; row < rows; ++row) {
        float* const leaving = &image(row, 0);
        const float* const entering = &image(row + 2 * reach, 0);
        for (Eigen::Index column = 0; column < columns; ++column) {
            const double sum = sums[column] + entering[column];
            sums[column] = sum - leaving[column];
            leaving[column] = static_cast<float>(sum * share);
        }
    }
}

}  // namespace

Image blurred_down(Image image, int reach) {
    const Eigen::Index rows = image.rows();
    image = padded(image, 3 * Eigen::Index{reach});
    for (Eigen::Index passes_left = 2; passes_left >= 0; --passes_left) {
        take_running_means(image, rows + 2 * passes_left * reach, reach);
    }
    image.conservativeResize(rows, image.cols());
    return image;
}

Image detail_down(const Image& image, int reach) {
    const Image once = image - blurred_down(image, reach);
    return once - blurred_down(once, reach);
}

Image power_down(const Image& image, int reach) {
    // The ends are mirrored here: a half turn would make them as uncertain as a single pixel.
    const Eigen::Index rows = image.rows();
    const Eigen::Index margin = 2 * Eigen::Index{reach};
    Image squares(rows + 2 * margin, image.cols());
    for (Eigen::Index row = 0; row < squares.rows(); ++row) {
        const Eigen::Index from_last = std::abs(rows - 1 - std::abs(row - margin));
        squares.row(row) = image.row(std::max<Eigen::Index>(rows - 1 - from_last, 0)).square();
    }
    take_running_means(squares, rows + margin, reach);
    take_running_means(squares, rows, reach);
    return squares.topRows(rows).max(0);
}

Image median_down(const Image& image, int reach) {
    const Image wide = padded(image, reach);
    Image result(image.rows(), image.cols());
    for (Eigen::Index row = 0; row < image.rows(); ++row) {
        Image window = wide.middleRows(row, 2 * reach + 1);
        for (Eigen::Index round = 0; round < window.rows(); ++round) {
            for (Eigen::Index k = round % 2; k + 1 < window.rows(); k += 2) {
                result.row(row) = window.row(k).min(window.row(k + 1));
                window.row(k + 1) = window.row(k).max(window.row(k + 1));
                window.row(k) = result.row(row);
            }
        }
        result.row(row) = window.row(reach);
    }
    return result;
}

Image second_differences_down(const Image& image) {
    const Image wide = padded(image, 1);
    return wide.topRows(image.rows()) - 2 * image + wide.bottomRows(image.rows());
}

}  // namespace conetrack
