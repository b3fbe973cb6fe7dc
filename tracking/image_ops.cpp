#include "tracking/image_ops.h"

#include <algorithm>
#include <cmath>

namespace conetrack {

Region Region::around(const Vector2& centre_px, int bin, PanelSize size) {
    Region region{.bin = bin, .size = size};
    region.corner_px = (centre_px - region.frame_px(size.centre_px())).array().max(-1e6).min(1e6).round().cast<int>();
    return region;
}

Image Region::cut_from(const Image& frame) const {
    Image fine =
        extended_block(frame, corner_px.x(), corner_px.y(), {.columns = bin * size.columns, .rows = bin * size.rows});
    fine = (fine.abs() < 1e12F).select(fine, 0);
    Image sums = Image::Zero(size.rows, size.columns);
    for (int row = 0; row < fine.rows(); ++row) {
        for (int part = 0; part < bin; ++part) {
            sums.row(row / bin) += fine(row, Eigen::seqN(part, size.columns, bin));
        }
    }
    return sums / static_cast<float>(bin * bin);
}

Image extended_block(const Image& image, int x, int y, PanelSize size) {
    const auto [columns, rows] = size_of(image);
    const int before = std::clamp(-x, 0, size.columns);
    const int inside = std::clamp(columns - x, before, size.columns) - before;
    Image block(size.rows, size.columns);
    for (int row = 0; row < size.rows; ++row) {
        const float* const from = &image(std::clamp(y + row, 0, rows - 1), 0);
        float* const rest =
            std::copy_n(from + std::clamp(x, 0, columns), inside, std::fill_n(&block(row, 0), before, from[0]));
        std::fill_n(rest, size.columns - before - inside, from[columns - 1]);
    }
    return block;
}

Image sampled_block(const Image& image, const Vector2& corner, PanelSize size) {
    const Eigen::Vector2i whole = corner.array().floor().cast<int>();
    const Eigen::Vector2f part = (corner - whole.cast<double>()).cast<float>();
    const Image block =
        extended_block(image, whole.x(), whole.y(), {.columns = size.columns + 1, .rows = size.rows + 1});
    const Image lines = (1 - part.x()) * block.leftCols(size.columns) + part.x() * block.rightCols(size.columns);
    return (1 - part.y()) * lines.topRows(size.rows) + part.y() * lines.bottomRows(size.rows);
}

Image blurred(const Image& image, double sigma_px) {
    const auto [columns, rows] = size_of(image);
    const auto reach = static_cast<int>(std::ceil(2.5 * sigma_px));
    Eigen::ArrayXf taps =
        (-0.5F * (Eigen::ArrayXf::LinSpaced(reach + 1, 0, static_cast<float>(reach / sigma_px))).square()).exp();
    taps /= 2 * taps.sum() - taps[0];
    const Image padded =
        extended_block(image, -reach, -reach, {.columns = columns + 2 * reach, .rows = rows + 2 * reach});
    Image result(rows, columns);
    Eigen::Array<float, 1, Eigen::Dynamic> line;
    for (int row = 0; row < rows; ++row) {
        line = taps[0] * padded.row(row + reach);
        for (int k = 1; k <= reach; ++k) {
            line += taps[k] * (padded.row(row + reach - k) + padded.row(row + reach + k));
        }
        result.row(row) = taps[0] * line.segment(reach, columns);
        for (int k = 1; k <= reach; ++k) {
            result.row(row) += taps[k] * (line.segment(reach - k, columns) + line.segment(reach + k, columns));
        }
    }
    return result;
}

Image band_passed(const Image& image, double fine_px, double coarse_px) {
    // Without its level, a flat image gives exactly 0.
    const Image relative = image - image(0, 0);
    return blurred(relative, fine_px) - blurred(relative, coarse_px);
}

Image attenuation_of(const Image& intensities) {
    const float darkest = std::max(1e-3F * intensities.abs().mean(), 1e-30F);
    return -intensities.max(darkest).log();
}

double correlation(const Image& a, const Image& b) {
    const Image centred_a = a - a.mean();
    const Image centred_b = b - b.mean();
    const double norms = std::sqrt(double{centred_a.square().sum()} * centred_b.square().sum());
    return norms > 0 ? (centred_a * centred_b).sum() / norms : 0;
}

}  // namespace conetrack
