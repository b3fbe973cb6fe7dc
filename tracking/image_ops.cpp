#include "tracking/image_ops.h"

#include <algorithm>
#include <cmath>

#include "kernels/image/image_simd.h"
#include "kernels/line_integrals/line_integral_math.h"
#include "kernels/row_filter/row_filter_math.h"

namespace conetrack {

namespace {

std::vector<float> gaussian_taps(double sigma_px) {
    const auto reach = static_cast<int>(std::ceil(2.5 * sigma_px));
    Eigen::ArrayXf taps =
        (-0.5F * (Eigen::ArrayXf::LinSpaced(reach + 1, 0, static_cast<float>(reach / sigma_px))).square()).exp();
    taps /= 2 * taps.sum() - taps[0];
    return {taps.begin(), taps.end()};
}

}  // namespace

Region Region::around(const Vector2& centre_px, int bin, PanelSize size) {
    Region region{.bin = bin, .size = size};
    region.corner_px = (centre_px - region.frame_px(size.centre_px())).array().max(-1e6).min(1e6).round().cast<int>();
    return region;
}

Image Region::cut_from(const Image& frame) const {
    const auto [columns, rows] = size_of(frame);
    const int first = std::clamp(corner_px.x(), 0, columns - 1);
    Image sums(1, std::clamp(corner_px.x() + bin * size.columns, first + 1, columns) - first);
    const auto start_of = [&](int row) { return &frame(std::clamp(corner_px.y() + row, 0, rows - 1), first); };
    Image means(size.rows, size.columns);
    for (int row = 0; row < size.rows; ++row) {
        sums.setZero();
        for (int part = 0; part < bin; ++part) {
            // Each row is on a page of its own, where the processor's prefetcher would start afresh.
            constexpr int rows_ahead = 4;
            constexpr int cache_line_floats = 16;
            for (int column = 0; column < sums.cols(); column += cache_line_floats) {
                __builtin_prefetch(start_of(row * bin + part + rows_ahead) + column);
            }
            add_bounded(fastest_simd_target(), start_of(row * bin + part), largest_line_integral, pixels_of(sums));
        }
        const Image line = extended_block(sums, corner_px.x() - first, 0, {.columns = bin * size.columns, .rows = 1});
        means.row(row) = line(0, Eigen::seqN(0, size.columns, bin));
        for (int part = 1; part < bin; ++part) {
            means.row(row) += line(0, Eigen::seqN(part, size.columns, bin));
        }
    }
    means /= static_cast<float>(bin * bin);
    return means;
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
    const auto weights = [](float t) {
        return Eigen::Array4f(catmull_rom(-1).at(t), catmull_rom(0).at(t), catmull_rom(1).at(t), catmull_rom(2).at(t));
    };
    const auto [columns, rows] = size;
    const Image block = extended_block(image, whole.x() - 1, whole.y() - 1, {.columns = columns + 3, .rows = rows + 3});
    const Eigen::Array4f down = weights(part.y());
    const Image lines = down[0] * block.topRows(rows) + down[1] * block.middleRows(1, rows) +
                        down[2] * block.middleRows(2, rows) + down[3] * block.bottomRows(rows);
    const Eigen::Array4f across = weights(part.x());
    return across[0] * lines.leftCols(columns) + across[1] * lines.middleCols(1, columns) +
           across[2] * lines.middleCols(2, columns) + across[3] * lines.rightCols(columns);
}

Image blurred(const Image& image, double sigma_px) {
    Image result(image.rows(), image.cols());
    convolve_image(fastest_simd_target(), image.data(), size_of(image), gaussian_taps(sigma_px), {}, result.data());
    return result;
}

double band_pass(const Image& image, double fine_px, double coarse_px, Image& result) {
    result.resizeLike(image);
    return convolve_image(fastest_simd_target(), image.data(), size_of(image), gaussian_taps(fine_px),
                          gaussian_taps(coarse_px), result.data());
}

Image band_passed(Image image, double fine_px, double coarse_px) {
    // Without its level, a flat image gives exactly 0.
    image -= float{image(0, 0)};
    Image result;
    band_pass(image, fine_px, coarse_px, result);
    return result;
}

Image attenuation_of(Image intensities) {
    to_attenuation(fastest_simd_target(), std::max(1e-3F * intensities.abs().mean(), 1e-30F), pixels_of(intensities));
    return intensities;
}

Image transmission_of(Image attenuation) {
    to_transmission(fastest_simd_target(), pixels_of(attenuation));
    return attenuation;
}

double correlation(const Image& a, const Image& b) {
    const auto centred_a = a - a.mean();
    const auto centred_b = b - b.mean();
    const double norms = std::sqrt(double{centred_a.square().sum()} * centred_b.square().sum());
    return norms > 0 ? (centred_a * centred_b).sum() / norms : 0;
}

}  // namespace conetrack
