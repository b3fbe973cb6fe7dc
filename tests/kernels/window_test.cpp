#include "kernels/correlation/window_matcher.h"
#include "tests/support/devices.h"
#include "tracking/image_ops.h"

namespace conetrack {
namespace {

Image texture(PanelSize size, unsigned seed) {
    const std::vector<float> values = noise(size.pixels(), seed);
    return 6 * blurred(Eigen::Map<const Image>(values.data(), size.rows, size.columns) - 0.5F, 0.7);
}

/// Pearson's coefficient in float64, with zeros round the second image.
double score_of(const Image& first, const Image& second, const WindowGrid& grid, int index, int dx, int dy) {
    const int left = grid.left(index % grid.columns());
    const int top = grid.top(index / grid.columns());
    Eigen::ArrayXXd a = first.block(top, left, grid.window, grid.window).cast<double>();
    Eigen::ArrayXXd b = Eigen::ArrayXXd::NullaryExpr(grid.window, grid.window, [&](Eigen::Index y, Eigen::Index x) {
        const auto row = static_cast<int>(top + y + dy);
        const auto column = static_cast<int>(left + x + dx);
        return within(row, grid.image_rows) && within(column, grid.image_columns) ? second(row, column) : 0.0;
    });
    a -= a.mean();
    b -= b.mean();
    return b.square().mean() > 1e-5 ? (a * b).sum() / std::sqrt(a.square().sum() * b.square().sum()) : no_match;
}

void expect_peaks(const std::vector<PeakScores>& peaks, const Image& first, const Image& second, const WindowGrid& grid,
                  int search) {
    ASSERT_EQ(peaks.size(), grid.count());
    const int side = 2 * search + 1;
    for (int index = 0; index < grid.count(); index += 1 + grid.count() / 40) {
        const auto score = [&](int y, int x) {
            return static_cast<float>(score_of(first, second, grid, index, x - search, y - search));
        };
        const PeakScores& found = peaks[index];
        const PeakScores exact = PeakScores::of(score, found.x, found.y, side, side);
        for (const auto part :
             {&PeakScores::at, &PeakScores::left, &PeakScores::right, &PeakScores::above, &PeakScores::below}) {
            ASSERT_NEAR(found.*part, exact.*part, 3e-4) << "window " << index;
        }
        for (int shift = 0; shift < side * side; ++shift) {
            ASSERT_LT(score(shift / side, shift % side), found.at + 3e-4) << "window " << index;
        }
    }
}

class WindowTest : public OnEveryDevice {};

TEST_P(WindowTest, GivesTheExactPeaksForAnySizes) {
    for (const auto& [columns, rows, window, step, search] : std::vector<std::array<int, 5>>{{333, 101, 32, 16, 16},
                                                                                             {190, 75, 21, 7, 4},
                                                                                             {97, 120, 17, 30, 8},
                                                                                             {64, 70, 32, 2, 1},
                                                                                             {9, 8, 8, 4, 2},
                                                                                             {150, 140, 24, 100, 60}}) {
        SCOPED_TRACE(window);
        const MatchPlan plan{.grid = {columns, rows, window, step}, .search = search};
        const Image first = texture({columns, rows}, window);
        const Image second = 0.3F + extended_block(first, 1, -2, {columns, rows}) + texture({columns, rows}, 1);
        const auto matcher = device().window_matcher(plan);
        expect_peaks(matcher->match(first, second), first, second, plan.grid, search);
        expect_peaks(matcher->match_itself(), first, first, plan.grid, MatchPlan::near_search);
    }
}

TEST_P(WindowTest, DeformsByAFieldBetweenAndBeyondItsNodes) {
    const MatchPlan plan{.grid = {.image_columns = 150, .image_rows = 90, .window = 24, .step = 12}, .search = 5};
    const WindowGrid& grid = plan.grid;
    const auto shift = [](const Vector2& px) {
        return Vector2(0.0313 * px.y() - 2.01, 1.003 - 0.0217 * px.x() + 0.0111 * px.y());
    };
    Image u(grid.rows(), grid.columns());
    Image v(grid.rows(), grid.columns());
    for (int index = 0; index < grid.count(); ++index) {
        const Vector2 node =
            shift(Vector2(grid.left(index % grid.columns()), grid.top(index / grid.columns())).array() + 11.5);
        u(index) = static_cast<float>(node.x());
        v(index) = static_cast<float>(node.y());
    }
    const Image first = texture({150, 90}, 1);
    const Image second = first + texture({150, 90}, 2);
    const Image deformed = Image::NullaryExpr(90, 150, [&](Eigen::Index y, Eigen::Index x) {
        const Vector2 px = Vector2(x, y) + shift(Vector2(x, y));
        const Vector2 inside = px.cwiseMax(0).cwiseMin(Vector2(149, 89));
        return (px - inside).cwiseAbs().maxCoeff() > 0.5 ? 0 : sampled_block(second, inside, {1, 1})(0);
    });
    const auto matcher = device().window_matcher(plan);
    matcher->match(first, second);
    expect_peaks(matcher->refine(Deformation(grid, u, v)), first, deformed, grid, MatchPlan::near_search);
}

TEST_P(WindowTest, AFlatWindowHasNoMatch) {
    const MatchPlan plan{.grid = {.image_columns = 64, .image_rows = 16, .window = 16, .step = 16}, .search = 4};
    const Image second = texture({64, 16}, 1);
    Image first = second;
    first.leftCols(16) = 0.7F;
    const std::vector<PeakScores> peaks = device().window_matcher(plan)->match(first, second);
    EXPECT_EQ(peaks[0].at, no_match);
    EXPECT_NEAR(peaks[1].at, 1, 1e-4);
}

CONETRACK_ON_EVERY_FLOAT_DEVICE(WindowTest);

}  // namespace
}  // namespace conetrack
