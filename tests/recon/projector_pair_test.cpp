#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

#include "recon/iterative/level.h"
#include "tests/support/devices.h"
#include "tests/support/fields.h"
#include "tests/support/scans.h"

namespace conetrack {
namespace {

Level level_of(const ScanGeometry& geometry, const Grid& grid, bool whole_width, bool binned) {
    const UprightScan scan(geometry);
    const Coverage coverage(scan);
    const Domain domain = Domain::around(grid, scan, coverage.radius_mm, coverage.radius_mm, whole_width);
    return {domain, PlanePanels(geometry, scan, coverage, domain, Subsets(scan, 3).views, binned)};
}

/// Narrow and wide fans, with voxels from much coarser than the pixels to much finer.
Level random_level(unsigned seed) {
    std::mt19937 random(seed);
    const auto between = [&](double low, double high) { return std::uniform_real_distribution(low, high)(random); };
    std::vector<GantryPose> poses = wobbly_circle(13);
    for (GantryPose& pose : poses) {
        pose.source_to_axis_mm = seed % 2 == 0 ? 1000 : 220;
        pose.source_to_panel_mm = 1.5 * pose.source_to_axis_mm;
    }
    const double spacing_mm = std::array{5.0, 6.0, 9.0, 4.0, 1.1, 2.0}.at(seed % 6);
    const Grid grid = Grid::centred({21, 26, seed == 0 ? 60 : 9},
                                    spacing_mm * Vector3(1, between(0.8, 1.2), seed == 0 ? 0.2 : between(0.6, 1.5)),
                                    Vector3(between(-30, 30), between(-30, 30), between(-20, 20)));
    return level_of(on_test_panel(poses, {.columns = 64, .rows = 48}), grid, seed < 2, seed % 3 != 2);
}

double overlap(double low, double high, int cell) {
    return std::max(std::min<double>(high, cell + 1) - std::max<double>(low, cell), 0.0);
}

/// In float64, from the definition: a pixel is the sum over planes of the mean of the voxels in its shadow.
double pixel_by_definition(const SheetPlan& plan, const std::vector<float>& volume, const SheetView& view, int column,
                           int row) {
    const SheetShape& shape = plan.shape;
    double sum = 0;
    for (int plane = 0; plane < shape.planes(view.axis); ++plane) {
        const double scale = (plane + 0.5 - view.source_plane) * view.inverse_distance;
        const double width = scale * view.across.step;
        const double height = scale * view.up.step;
        const double left = view.source_across + scale * view.across.start + column * width;
        const double low = view.source_up + scale * view.up.start + row * height;
        const IndexSpan span = plan.spans[shape.first_span(view.axis) + plane];
        for (int line = std::max(span.first, static_cast<int>(left)); line < std::min<double>(span.end, left + width);
             ++line) {
            for (int z = std::max(0, static_cast<int>(low)); z < std::min<double>(shape.size_z, low + height); ++z) {
                const std::size_t x = view.axis == 0 ? plane : line;
                const std::size_t y = view.axis == 0 ? line : plane;
                sum += overlap(left, left + width, line) * overlap(low, low + height, z) / (width * height) *
                       volume[(y * shape.size_x + x) * shape.size_z + z];
            }
        }
    }
    return sum;
}

double inner_product(const std::vector<float>& a, const std::vector<float>& b) {
    return std::inner_product(a.begin(), a.end(), b.begin(), 0.0, std::plus(),
                              [](double x, double y) { return x * y; });
}

std::vector<float> signed_noise(const FieldSize& size, unsigned seed) {
    std::vector<float> values = noise_for(size, seed);
    std::ranges::for_each(values, [](float& value) { value -= 0.5F; });
    return values;
}

class PairTest : public OnEveryDevice {
protected:
    Progress progress;
};

TEST_P(PairTest, ProjectsAsDefined) {
    const auto space = device().workspace();
    for (unsigned seed = 0; seed < 6; ++seed) {
        const Level level = random_level(seed);
        const SheetPlan& plan = level.panels.sheets();
        const std::vector<float> volume = signed_noise(level.volume_size(), seed);
        const Field views = space->allocate(plan.views_size(5));
        space->projector_pair(plan, progress)->forward(field_of(*space, level.volume_size(), volume), 4, views);
        std::vector<float> expected;
        for (const SheetView& view : std::span(plan.views).subspan(4, 5)) {
            for (int pixel = 0; pixel < plan.shape.columns * plan.shape.rows; ++pixel) {
                const int column = pixel / plan.shape.rows;
                expected.push_back(static_cast<float>(
                    column < view.columns.end ? pixel_by_definition(plan, volume, view, column, pixel % plan.shape.rows)
                                              : 0));
            }
        }
        ASSERT_GT(std::ranges::max(expected), 0.1) << seed;
        EXPECT_LT(largest_difference(values_of(*space, views), expected), 2e-4 * std::ranges::max(expected)) << seed;
    }
}

TEST_P(PairTest, PassesTheInnerProductTest) {
    const auto space = device().workspace();
    for (unsigned seed = 0; seed < 6; ++seed) {
        const Level level = random_level(seed);
        const auto pair = space->projector_pair(level.panels.sheets(), progress);
        const std::vector<float> volume = signed_noise(level.volume_size(), seed);
        const Field views = space->allocate(level.views_size());
        pair->forward(field_of(*space, level.volume_size(), volume), 0, views);
        const std::vector<float> projected = values_of(*space, views);
        // Views that are like the projections keep the product far from 0, where any pair would pass.
        std::vector<float> data = signed_noise(level.views_size(), seed + 9);
        std::ranges::transform(data, projected, data.begin(), std::plus());
        const Field back = space->allocate(level.volume_size());
        for (int repeat = 0; repeat < 2; ++repeat) {  // The second must replace the first.
            pair->adjoint(field_of(*space, level.views_size(), data), 0, back);
        }
        EXPECT_NEAR(inner_product(values_of(*space, back), volume) / inner_product(projected, data), 1, 2e-6) << seed;
    }
}

TEST_P(PairTest, ExplainsExactLineIntegrals) {
    const ScanGeometry geometry = on_test_panel(wobbly_circle(20));
    const Phantom phantom(
        {{{10, -20, 3}, {80, 60, 25}, water_per_mm, 30}, {{-30, 10, -5}, {20, 20, 20}, water_per_mm}});
    const Level level = level_of(geometry, Grid::centred({8, 8, 30}, {2, 1.7, 1.5}), true, true);
    const auto space = device().workspace();
    const Field sums = space->allocate(level.views_size());
    const Field weights = space->allocate(level.views_size());
    const std::vector<float> stack = project_all(phantom, geometry);
    space->rebin(level.panels.rebinning(geometry, 0), ArraySource(geometry.panel, stack), sums, weights, progress);
    const auto pair = space->projector_pair(level.panels.sheets(), progress);
    const auto misfit = [&](const Vector3& shift_mm) {
        Grid shifted = level.domain.grid;
        shifted.origin_mm += shift_mm;
        Volume volume(shifted);
        for (int z = 0; z < shifted.size[2]; ++z) {
            phantom.sample(shifted, z, volume.slice(z));
        }
        const Field projected = space->allocate(level.views_size());
        pair->forward(upload_columns(*space, volume), 0, projected);
        return std::sqrt(space->apply(WeighResidual(), projected, sums, weights) /
                         space->apply(WeightedNorm(), sums, weights));
    };
    // What is left is from the voxels' steps at the edges.
    const double in_place = misfit(Vector3::Zero());
    EXPECT_LT(in_place, 0.02);
    for (int axis = 0; axis < 3; ++axis) {
        for (const double shift_mm : {-0.4, 0.4}) {
            EXPECT_GT(misfit(shift_mm * Vector3::Unit(axis)), in_place) << axis;
        }
    }
}

CONETRACK_ON_EVERY_FLOAT_DEVICE(PairTest);

class CudaPairTiles : public OnDevice {};

TEST_F(CudaPairTiles, AllAgree) {
    open({.name = "cuda", .cache_folder = {}});
    if (IsSkipped() || HasFatalFailure()) {
        return;
    }
    const Progress progress;
    const auto space = device().workspace();
    const auto results = space->projector_pair(random_level(0).panels.sheets(), progress)->tune(progress);
    ASSERT_EQ(results.size(), 2);
    for (const TuningResult& result : results) {
        EXPECT_GT(result.tried, 10);
        EXPECT_EQ(result.rejected, 0);
    }
}

}  // namespace
}  // namespace conetrack
