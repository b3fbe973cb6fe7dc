#include "tracking/flow.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "tests/support/devices.h"
#include "tracking/image_ops.h"

namespace conetrack {
namespace {

constexpr PanelSize size{.columns = 320, .rows = 256};

Vector2 swirl(const Vector2& px) {
    const Vector2 offset = px - Vector2(150, 130);
    const double squared = offset.squaredNorm() + 1e-9;
    return Vector2(1.3, -0.4) + Vector2(-offset.y(), offset.x()) * 500 / squared * (1 - std::exp(-squared / 4000));
}

/// Gaussian particles of 2.5 px, with noise. A frame shows them moved by `steps` times the swirl.
void add_frame(std::vector<float>& pixels, int steps, unsigned seed = 1) {
    const std::vector<float> grain = noise(size.pixels(), 7 + steps + seed);
    Image frame = 10 + 10 * Eigen::Map<const Image>(grain.data(), size.rows, size.columns);
    const std::vector<float> draws = noise(9000, seed);
    for (std::size_t k = 0; k < draws.size(); k += 3) {
        Vector2 px(draws[k] * (size.columns + 40) - 20, draws[k + 1] * (size.rows + 40) - 20);
        for (int step = 0; step < steps; ++step) {
            px += swirl(px);
        }
        for (int y = std::max(static_cast<int>(px.y()) - 3, 0); y < std::min<double>(px.y() + 4, size.rows); ++y) {
            for (int x = std::max(static_cast<int>(px.x()) - 3, 0); x < std::min<double>(px.x() + 4, size.columns);
                 ++x) {
                frame(y, x) += static_cast<float>((80 + 140 * draws[k + 2]) *
                                                  std::exp(-1.28 * (Vector2(x, y) - px).squaredNorm()));
            }
        }
    }
    pixels.insert(pixels.end(), frame.data(), frame.data() + frame.size());
}

class FlowTest : public OnEveryDevice {
protected:
    [[nodiscard]] std::vector<MotionField> fields_of(const std::vector<float>& pixels,
                                                     const FlowOptions& options = {}) const {
        std::vector<FramePair> pairs;
        for (int frame = 1; frame * size.pixels() < pixels.size(); ++frame) {
            pairs.push_back({frame - 1, frame});
        }
        std::vector<MotionField> all;
        measure_flow(device(), ArraySource(size, pixels), pairs, options, [&](int first, auto fields) {
            EXPECT_EQ(first, all.size());
            all.insert(all.end(), fields.begin(), fields.end());
        });
        return all;
    }

    static std::vector<float> moving(int frames) {
        std::vector<float> pixels;
        for (int frame = 0; frame < frames; ++frame) {
            add_frame(pixels, frame);
        }
        return pixels;
    }

    static double rms_error(const MotionField& field) {
        double squares = 0;
        double count = 0;
        for (int index = 0; index < field.grid.count(); ++index) {
            squares +=
                field.has_vector(index) ? (field.vector_px(index) - swirl(field.place_px(index))).squaredNorm() : 0;
            count += field.has_vector(index) ? 1 : 0;
        }
        return std::sqrt(squares / count);
    }
};

TEST_P(FlowTest, FindsASwirlInEveryPairOfARun) {
    const std::vector<MotionField> fields = fields_of(moving(6));
    ASSERT_EQ(fields.size(), 5);
    for (const MotionField& field : fields) {
        EXPECT_GE(std::ranges::count(field.status, VectorStatus::tracked), field.grid.count() - 3);
        EXPECT_LT(rms_error(field), 0.06);
    }
    EXPECT_GT(rms_error(fields_of(moving(2), {.passes = 1})[0]), 2 * rms_error(fields[0]));
    EXPECT_LT(rms_error(fields_of(moving(2), {.step = 5, .passes = 8})[0]), 0.06);
}

TEST_P(FlowTest, SoftTextureThatStandsStillHasNoMotion) {
    const Image soft = blurred(Eigen::Map<const Image>(moving(1).data(), size.rows, size.columns), 6).replicate(2, 1);
    for (const int passes : {1, 3}) {
        const MotionField field = fields_of({soft.data(), soft.data() + soft.size()}, {.passes = passes})[0];
        EXPECT_GE(std::ranges::count(field.status, VectorStatus::tracked), field.grid.count() - 3);
        EXPECT_LT(std::max(field.u.abs().maxCoeff(), field.v.abs().maxCoeff()), 0.01);
    }
}

TEST_P(FlowTest, UnrelatedOrFlatImagesGiveNoVectors) {
    std::vector<float> pixels = moving(1);
    add_frame(pixels, 0, 2);
    pixels.resize(4 * size.pixels(), 1000.1F);
    for (const MotionField& field : fields_of(pixels)) {
        EXPECT_EQ(std::ranges::count(field.status, VectorStatus::lost), field.grid.count());
    }
}

TEST_P(FlowTest, LeavesOutAStillWallAndPixelsThatAreNotNumbers) {
    std::vector<float> pixels = moving(2);
    Eigen::Map<Image> both(pixels.data(), Eigen::Index{2} * size.rows, size.columns);
    both.leftCols(70) = 900 * both.topLeftCorner(size.rows, 70).replicate(2, 1).eval();
    both(300, 200) = NAN;
    both(100, 250) = INFINITY;
    FlowOptions options{.mask = Image::Constant(size.rows, size.columns, 255)};
    options.mask.leftCols(70) = 0;
    const MotionField field = fields_of(pixels, options)[0];
    for (int index = 0; index < field.grid.count(); ++index) {
        EXPECT_EQ(field.status[index] == VectorStatus::masked, field.place_px(index).x() < 70);
        EXPECT_EQ(field.has_vector(index), field.place_px(index).x() > 70);
    }
    EXPECT_LT(rms_error(field), 0.1);
}

CONETRACK_ON_EVERY_FLOAT_DEVICE(FlowTest);

TEST(MotionField, ReplacesAnOutlierButDoesNotFillAWideGap) {
    MotionField field({.image_columns = 176, .image_rows = 176, .window = 32, .step = 16});
    field.u = Eigen::RowVectorXf::LinSpaced(10, 0, 2).replicate(10, 1);
    const float sound = std::exchange(field.u(2, 3), 7);
    std::fill(field.status.begin() + 60, field.status.end(), VectorStatus::lost);
    field.reject_outliers(0.15F, MotionField(field.grid));
    field.fill_gaps();
    EXPECT_EQ(field.status[23], VectorStatus::replaced);
    EXPECT_NEAR(field.u(2, 3), sound, 1e-5);
    EXPECT_EQ(std::ranges::count(field.status, VectorStatus::tracked), 59);
    EXPECT_EQ(field.status[75], VectorStatus::lost);
}

}  // namespace
}  // namespace conetrack
