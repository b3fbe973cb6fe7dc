#include <gmock/gmock.h>

#include <cmath>
#include <limits>

#include "core/image.h"
#include "kernels/image/image_simd.h"

namespace conetrack {
namespace {

class ImageSteps : public testing::TestWithParam<SimdTarget> {};

TEST_P(ImageSteps, ConvolveWithRepeatedEdgesAtAnySize) {
    const std::array<float, 5> taps{0.4F, 0.2F, -0.1F, 0.05F, 0.3F};
    for (const PanelSize size : {PanelSize{1, 1}, {3, 20}, {16, 2}, {83, 11}}) {
        const Image image = Image::Random(size.rows, size.columns);
        Image sums = Image::Ones(size.rows, size.columns);
        const double squares = convolve_image(GetParam(), image.data(), size, std::array{2.0F}, taps, sums.data());
        const Image expected = Image::NullaryExpr(size.rows, size.columns, [&](Eigen::Index y, Eigen::Index x) {
            double sum = 0;
            for (int j = -4; j <= 4; ++j) {
                for (int i = -4; i <= 4; ++i) {
                    sum += double{taps.at(std::abs(i))} * taps.at(std::abs(j)) *
                           image(std::clamp<Eigen::Index>(y + j, 0, size.rows - 1),
                                 std::clamp<Eigen::Index>(x + i, 0, size.columns - 1));
                }
            }
            return static_cast<float>(4 * image(y, x) - sum);
        });
        EXPECT_LT((sums - expected).abs().maxCoeff<Eigen::PropagateNaN>(), 1e-5);
        EXPECT_NEAR(squares, expected.square().sum(), 1e-4 * squares);
    }
}

TEST_P(ImageSteps, TakeExponentialsAndLogarithms) {
    const Image start = 9 * Image::Random(3, 13);
    Image values = start;
    to_transmission(GetParam(), pixels_of(values));
    EXPECT_LT((values.cast<double>() * start.cast<double>().exp() - 1).abs().maxCoeff<Eigen::PropagateNaN>(), 1e-6);
    to_attenuation(GetParam(), std::exp(-5.0F), pixels_of(values));
    EXPECT_LT((values - start.min(5)).abs().maxCoeff<Eigen::PropagateNaN>(), 1e-5);
}

TEST_P(ImageSteps, LeaveWildValuesOutOfSums) {
    const std::array<float, 5> values{1, std::numeric_limits<float>::quiet_NaN(), -3, 1e20F, -1e20F};
    std::array<float, 5> sums{1, 1, 1, 1, 1};
    add_bounded(GetParam(), values.data(), 10, sums);
    EXPECT_THAT(sums, testing::ElementsAre(2, 1, -2, 1, 1));
}

INSTANTIATE_TEST_SUITE_P(Targets, ImageSteps, testing::ValuesIn(supported_simd_targets()),
                         [](const auto& each) { return std::string(name_of(each.param)); });

}  // namespace
}  // namespace conetrack
