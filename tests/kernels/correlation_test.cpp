#include <gmock/gmock.h>

#include <cmath>
#include <limits>
#include <random>

#include "tests/support/devices.h"

namespace conetrack {
namespace {

constexpr std::array forms{CorrelationForm::direct, CorrelationForm::tensor, CorrelationForm::fft};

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

Image reference_map(const Image& pattern, const Image& window, const Image& mask) {
    return Image::NullaryExpr(
        window.rows() - pattern.rows() + 1, window.cols() - pattern.cols() + 1, [&](Eigen::Index y, Eigen::Index x) {
            return static_cast<float>(reference_score(pattern, window.block(y, x, mask.rows(), mask.cols()), mask));
        });
}

float largest_error(const Image& map, const Image& expected) {
    return (map - expected).abs().maxCoeff<Eigen::PropagateNaN>();
}

class Correlation : public OnEveryDevice {
protected:
    std::unique_ptr<Correlator> correlator_for(const TemplateSet& templates, const Image& window,
                                               CorrelationForm form) {
        auto correlator = device().correlator(
            {.window = size_of(window), .pattern = templates.size(), .templates = templates.count()}, form);
        correlator->set_templates(templates);
        return correlator;
    }

    std::vector<Image> scores(const TemplateSet& templates, const Image& window, CorrelationForm form) {
        std::vector<Image> maps;
        correlator_for(templates, window, form)->scores({&window, 1}, [&](int, std::span<const Image> found) {
            maps.assign(found.begin(), found.end());
        });
        return maps;
    }

    std::optional<Peak> peak(const TemplateSet& templates, const Image& window, CorrelationForm form) {
        return correlator_for(templates, window, form)->peaks({&window, 1}).at(0);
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
                EXPECT_LT(largest_error(maps[k], reference_map(templates[k], window, mask)), 2e-5) << seed;
            }
        }
    }
}

TEST_P(Correlation, KeepsFaintDetailOnABrightAreaBesideADarkOne) {
    std::mt19937 random(1);  // NOLINT(*-random-generator-seed): the same case on every run.
    Image window = noise(random, 70, 100, 65000, 7);
    window.leftCols(30) = noise(random, 70, 30, 0, 7);
    // A smooth template has the largest partial sums.
    const Image slope =
        Image::NullaryExpr(48, 40, [](Eigen::Index row, Eigen::Index) { return static_cast<float>(row); });
    for (const CorrelationForm form : forms) {
        EXPECT_LT(largest_error(scores(TemplateSet({slope}), window, form)[0],
                                reference_map(slope, window, Image::Ones(48, 40))),
                  1e-3)
            << static_cast<int>(form);
    }
}

TEST_P(Correlation, TakesAnyNumberOfWindowsAndFewerTemplates) {
    std::mt19937 random(2);  // NOLINT(*-random-generator-seed): the same case on every run.
    std::vector<Image> windows(23);
    std::ranges::generate(windows, [&] { return noise(random, 41, 37, 100, 1000); });
    for (const CorrelationForm form :
         {CorrelationForm::fastest, CorrelationForm::direct, CorrelationForm::tensor, CorrelationForm::fft}) {
        const auto correlator = device().correlator(
            {.window = size_of(windows[0]), .pattern = {.columns = 13, .rows = 18}, .templates = 5, .batch = 10}, form);
        for (const std::size_t count : {5, 2}) {
            std::vector<Image> templates(count);
            std::ranges::generate(templates, [&] { return noise(random, 18, 13, 0, 1000); });
            correlator->set_templates(TemplateSet(templates));
            const auto peaks = correlator->peaks(windows);
            ASSERT_EQ(peaks.size(), windows.size() * count);
            std::vector<float> errors(peaks.size(), 1);
            correlator->scores(windows, [&](int window, std::span<const Image> maps) {
                for (std::size_t k = 0; k < maps.size(); ++k) {
                    const Image expected = reference_map(templates[k], windows[window], Image::Ones(18, 13));
                    errors[window * count + k] = largest_error(maps[k], expected);
                    const Peak truth = highest_peak(expected).value_or(Peak{.place = {-9, -9}});
                    const Peak found = peaks[window * count + k].value_or(Peak{.place = {-5, -5}});
                    EXPECT_LT((found.place - truth.place).norm(), 1e-3);
                    EXPECT_NEAR(found.score, truth.score, 2e-5);
                    EXPECT_EQ(found.on_border, truth.on_border);
                }
            });
            EXPECT_THAT(errors, testing::Each(testing::Lt(2e-5)));
        }
    }
}

TEST_P(Correlation, FindsALargeTemplateInALargeWindow) {
    std::mt19937 random(3);  // NOLINT(*-random-generator-seed): the same case on every run.
    const Image window = noise(random, 330, 301, 0, 65535);
    for (const CorrelationForm form : forms) {
        const Peak found =
            peak(TemplateSet({window.block(11, 3, 310, 280)}), window, form).value_or(Peak{.place = {0, 0}});
        EXPECT_LT((found.place - Vector2(3, 11)).norm(), 0.02);
        EXPECT_NEAR(found.score, 1, 1e-4);
    }
}

TEST_P(Correlation, RefusesWhatItWasNotMadeFor) {
    constexpr PanelSize small{.columns = 8, .rows = 8};
    constexpr PanelSize large{.columns = 9, .rows = 8};
    EXPECT_THROW(auto unused = device().correlator({.window = small, .pattern = large}, CorrelationForm::direct),
                 SettingError);
    const auto correlator = device().correlator({.window = large, .pattern = small}, CorrelationForm::direct);
    const Image image = Image::Random(8, 8);
    EXPECT_THROW(correlator->set_templates(TemplateSet({image, image})), SettingError);
    correlator->set_templates(TemplateSet({image}));
    EXPECT_THROW(correlator->peaks({&image, 1}), SettingError);
}

TEST_P(Correlation, FindsABlobToAFractionOfAPixel) {
    const auto blob = [](int side, double x, double y) -> Image {
        return Image::NullaryExpr(side, side, [=](Eigen::Index row, Eigen::Index column) {
            return static_cast<float>(std::exp(-(Vector2(column, row) - Vector2(x, y)).squaredNorm() / 18));
        });
    };
    for (const CorrelationForm form : forms) {
        const Peak found = peak(TemplateSet({blob(21, 10, 10)}), 500 + 40 * blob(41, 17.3, 24.6), form)
                               .value_or(Peak{.place = {0, 0}});
        EXPECT_LT((found.place - Vector2(7.3, 14.6)).norm(), 0.03);
        EXPECT_THAT(found.score, testing::AllOf(testing::Gt(0.98), testing::Le(1)));
        EXPECT_FALSE(found.on_border);
    }
}

TEST_P(Correlation, FlatWindowsAreNoMatch) {
    std::mt19937 random(0);  // NOLINT(*-random-generator-seed): the same case on every run.
    const TemplateSet templates({noise(random, 8, 8, 0, 100)});
    for (const CorrelationForm form : forms) {
        Image window = Image::Constant(30, 30, 65535);
        EXPECT_FALSE(peak(templates, window, form));
        window.rightCols(10) = noise(random, 30, 10, 0, 60000);
        const Image map = scores(templates, window, form)[0];
        EXPECT_TRUE((map.leftCols(13) == no_match).all());
        EXPECT_TRUE((map.rightCols(10).abs() <= 1).all());
        window(3, 3) = std::numeric_limits<float>::quiet_NaN();
        EXPECT_FALSE(peak(templates, window, form));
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
