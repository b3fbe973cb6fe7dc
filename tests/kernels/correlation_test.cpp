#include <gmock/gmock.h>

#include <cmath>
#include <limits>
#include <random>

#include "tests/support/devices.h"

namespace conetrack {
namespace {

constexpr std::array forms{CorrelationForm::direct, CorrelationForm::fft};

Image noise(std::mt19937& random, int rows, int columns, float level, int spread) {
    return Image::NullaryExpr(
        rows, columns, [&] { return level + static_cast<float>(std::uniform_int_distribution(0, spread)(random)); });
}

double reference_score(const Image& pattern, const Image& patch, const Image& mask) {
    const auto centred = [&](const Image& image) -> Eigen::ArrayXXd {
        return (image.cast<double>() - (image * mask).cast<double>().sum() / mask.sum()) * mask.cast<double>();
    };
    return (centred(pattern) * centred(patch)).sum() /
           std::sqrt(centred(pattern).square().sum() * centred(patch).square().sum());
}

class Correlation : public OnEveryDevice {
protected:
    std::vector<Image> scores(const TemplateSet& templates, const Image& window, CorrelationForm form) {
        return device()
            .correlator(templates,
                        {.columns = static_cast<int>(window.cols()), .rows = static_cast<int>(window.rows())}, form)
            ->scores(window);
    }
};

TEST_P(Correlation, AgreesWithFloat64OnBrightNoiseOfAnySize) {
    for (int seed = 0; seed < 12; ++seed) {
        std::mt19937 random(seed);
        const auto whole = [&](int low, int high) { return std::uniform_int_distribution(low, high)(random); };
        const int rows = whole(3, 40);
        const int columns = whole(4, 50);
        const Image window = noise(random, rows + whole(0, 20), columns + whole(0, 20), 65000, 7);
        const Image mask =
            seed % 2 == 0 ? Image::Ones(rows, columns).eval() : noise(random, rows, columns, 0, 3).min(1).eval();
        std::vector<Image> templates(whole(1, 6));
        std::ranges::generate(templates, [&] { return noise(random, rows, columns, 60000, 5); });
        for (const CorrelationForm form : forms) {
            const auto maps = scores(TemplateSet(templates, seed % 2 == 0 ? Image() : mask), window, form);
            for (std::size_t k = 0; k < templates.size(); ++k) {
                const Image expected =
                    Image::NullaryExpr(maps[k].rows(), maps[k].cols(), [&](Eigen::Index y, Eigen::Index x) {
                        return static_cast<float>(
                            reference_score(templates[k], window.block(y, x, rows, columns), mask));
                    });
                EXPECT_LT((maps[k] - expected).abs().maxCoeff<Eigen::PropagateNaN>(), 1e-5) << seed;
            }
        }
    }
}

TEST_P(Correlation, FindsABlobToAFractionOfAPixel) {
    const auto blob = [](int side, double x, double y) -> Image {
        return Image::NullaryExpr(side, side, [=](Eigen::Index row, Eigen::Index column) {
            return static_cast<float>(std::exp(-(Vector2(column, row) - Vector2(x, y)).squaredNorm() / 18));
        });
    };
    for (const CorrelationForm form : forms) {
        const Peak peak =
            highest_peak(scores(TemplateSet({blob(21, 10, 10)}), 500 + 40 * blob(41, 17.3, 24.6), form)[0])
                .value_or(Peak{.place = {0, 0}});
        EXPECT_LT((peak.place - Vector2(7.3, 14.6)).norm(), 0.03);
        EXPECT_THAT(peak.score, testing::AllOf(testing::Gt(0.98), testing::Le(1)));
        EXPECT_FALSE(peak.on_border);
    }
}

TEST_P(Correlation, FlatWindowsAreNoMatch) {
    std::mt19937 random(0);  // NOLINT(*-random-generator-seed): the same case on every run.
    const TemplateSet templates({noise(random, 8, 8, 0, 100)});
    for (const CorrelationForm form : forms) {
        Image window = Image::Constant(30, 30, 65535);
        EXPECT_FALSE(highest_peak(scores(templates, window, form)[0]));
        window.rightCols(10) = noise(random, 30, 10, 0, 60000);
        const Image map = scores(templates, window, form)[0];
        EXPECT_TRUE((map.leftCols(13) == no_match).all());
        EXPECT_TRUE((map.rightCols(10).abs() <= 1).all());
        window(3, 3) = std::numeric_limits<float>::quiet_NaN();
        EXPECT_FALSE(highest_peak(scores(templates, window, form)[0]));
    }
}

CONETRACK_ON_EVERY_DEVICE(Correlation);

TEST(TemplateSet, RefusesAFlatTemplate) {
    Image image = Image::Constant(5, 5, 65535);
    EXPECT_THROW(TemplateSet({image}), SettingError);
    image(0, 0) = 65534;
    EXPECT_NO_THROW(TemplateSet({image}));
    EXPECT_THROW(TemplateSet({image}, image - 65534), SettingError);
}

}  // namespace
}  // namespace conetrack
