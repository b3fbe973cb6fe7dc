// Smooth blobs, whose line integrals have a closed form.
#include <gmock/gmock.h>

#include <Eigen/Geometry>
#include <cmath>
#include <numeric>

#include "core/numbers.h"
#include "tests/support/devices.h"
#include "tests/support/scans.h"

namespace conetrack {
namespace {

constexpr double sigma_mm = 9;

std::array<Vector3, 2> blob_centres() {
    return {Vector3(22, -14, 8), Vector3(-18, 20, -6)};
}

Volume blobs(const Grid& grid) {
    Volume volume(grid);
    for (int z = 0; z < grid.size[2]; ++z) {
        for (int y = 0; y < grid.size[1]; ++y) {
            for (int x = 0; x < grid.size[0]; ++x) {
                for (const Vector3& centre : blob_centres()) {
                    volume.at(x, y, z) += static_cast<float>(std::exp(
                        -(grid.position_mm(Vector3(x, y, z)) - centre).squaredNorm() / (2 * sigma_mm * sigma_mm)));
                }
            }
        }
    }
    return volume;
}

class Projection : public OnEveryDevice {
protected:
    void expect_exact(const Grid& grid, const ScanGeometry& geometry) {
        Volume stack({.size = {geometry.panel.columns, geometry.panel.rows, geometry.view_count()}});
        device().project(blobs(grid), geometry, stack, {});
        for (int index = 0; index < geometry.view_count(); ++index) {
            const ViewGeometry& view = geometry.views[index];
            const Eigen::Map<Image> image(stack.slice(index).data(), geometry.panel.rows, geometry.panel.columns);
            const Image expected = Image::NullaryExpr(
                geometry.panel.rows, geometry.panel.columns, [&](Eigen::Index row, Eigen::Index column) {
                    const auto ray = Eigen::ParametrizedLine<double, 3>::Through(view.source_mm,
                                                                                 view.pixel_mm(Vector2(column, row)));
                    double sum = 0;
                    for (const Vector3& centre : blob_centres()) {
                        sum += std::exp(-ray.squaredDistance(centre) / (2 * sigma_mm * sigma_mm));
                    }
                    return static_cast<float>(sum * sigma_mm * std::sqrt(2 * pi));
                });
            EXPECT_LT((image - expected).abs().maxCoeff<Eigen::PropagateNaN>(), 0.01 * expected.maxCoeff());
        }
    }

    Grid usual = Grid::centred({101, 90, 61}, {1.2, 1.3, 1.5}, {2, 3, 1});
};

TEST_P(Projection, UprightPanelsAtEveryAngleAndPitch) {
    expect_exact(usual, on_test_panel(circle(8), {.columns = 131, .rows = 47}));
    expect_exact(usual, on_test_panel(circle(5, 360, 11), {.columns = 37, .rows = 15}));
    expect_exact(usual, make_geometry(circle(3, 360, 50),
                                      PanelLayout::centred({.columns = 70, .rows = 300}, Matrix2{{-2, 0}, {0, -0.4}})));
}

TEST_P(Projection, TiltedPanelsAndTurnedVolumes) {
    expect_exact(usual, on_test_panel(wobbly_circle(7), {.columns = 101, .rows = 41}));
    for (const Vector3& axis : {Vector3(0, 0, 1), Vector3(1, 0, 0), Vector3(0.6, 0.8, 0)}) {
        const Matrix3 turn = Eigen::AngleAxisd(radians(90), axis).toRotationMatrix();
        expect_exact(Grid::centred({90, 90, 90}, Vector3::Constant(1.4), Vector3::Zero(), turn),
                     on_test_panel(circle(4), {.columns = 101, .rows = 41}));
    }
}

TEST_P(Projection, APanelOnItsSideAndMoreViewsThanOneBatch) {
    expect_exact(usual, make_geometry(circle(3, 360, 20),
                                      PanelLayout::centred({.columns = 45, .rows = 77}, Matrix2{{0, 3}, {-2, 0}})));
    expect_exact(usual, make_geometry(circle(70), PanelLayout::centred({.columns = 1100, .rows = 950}, 0.2)));
}

TEST_P(Projection, CountsEveryVoxelOfABlockAndNothingBehindTheSource) {
    Volume block(Grid::centred({40, 50, 30}, Vector3::Ones()));
    std::ranges::fill(block.values(), 1);
    const auto along_y = [](double source_y, double x) {
        return ViewGeometry{.source_mm = {x, source_y, 0},
                            .first_pixel_mm = {x, 500, 0},
                            .column_step_mm = {1, 0, 0},
                            .row_step_mm = {0, 0, 1}};
    };
    const ScanGeometry rays{
        .panel = {.columns = 1, .rows = 1},
        .views = {along_y(-300, 0), along_y(-300, 20), along_y(-300, 21), along_y(5, 0), along_y(40, 0)}};
    Volume sums({.size = {1, 1, rays.view_count()}});
    device().project(block, rays, sums, {});
    EXPECT_THAT(sums.values(), testing::Pointwise(testing::FloatNear(1e-3), {50, 25, 0, 20, 0}));
}

CONETRACK_ON_EVERY_DEVICE(Projection);

class Adjoint : public OnEveryDevice {
protected:
    /// <Ax, y> = <x, A'y>. With signs at random, the terms cancel, so an error in few of them shows.
    void expect_adjoint(const Grid& grid, const ScanGeometry& geometry) {
        const auto dot = [](const Volume& a, const Volume& b) {
            return std::inner_product(a.values().begin(), a.values().end(), b.values().begin(), 0.0);
        };
        const Volume x = noise_on(grid, 1);
        const Volume y = noise_on({.size = {geometry.panel.columns, geometry.panel.rows, geometry.view_count()}}, 2);
        Volume projected(y.grid());
        Volume returned(grid);
        device().project(x, geometry, projected, {});
        device().backproject(ArraySource(geometry.panel, y.values()), geometry, grid, returned, {});
        const double size = std::sqrt(dot(projected, projected));
        ASSERT_GT(size, 0);
        EXPECT_NEAR(dot(projected, y), dot(x, returned), 1e-3 * size);
    }

    Grid usual = Grid::centred({41, 30, 37}, {2.5, 3.1, 1.5}, {2, 3, 1});
};

TEST_P(Adjoint, OfUprightPanelsWithFineAndCoarsePixels) {
    expect_adjoint(usual, on_test_panel(circle(70, 360, 1), {.columns = 131, .rows = 47}));
    expect_adjoint(usual, on_test_panel(circle(5, 360, 11), {.columns = 37, .rows = 15}));
    for (const Matrix2& steps : {Matrix2{{-2, 0}, {0, -0.4}}, Matrix2{{0, 3}, {-2, 0}}}) {
        expect_adjoint(usual,
                       make_geometry(circle(3, 360, 50), PanelLayout::centred({.columns = 70, .rows = 130}, steps)));
    }
}

TEST_P(Adjoint, OfTiltedPanelsTurnedVolumesAndASourceWithin) {
    const ScanGeometry geometry = on_test_panel(wobbly_circle(7), {.columns = 101, .rows = 41});
    expect_adjoint(usual, geometry);
    const Matrix3 turn = Eigen::AngleAxisd(radians(80), Vector3(0.6, 0.8, 0)).toRotationMatrix();
    expect_adjoint(Grid::centred({30, 31, 32}, Vector3::Constant(3), Vector3::Zero(), turn), geometry);
    expect_adjoint(Grid::centred({30, 31, 9}, {80, 80, 20}),
                   on_test_panel(circle(4, 360, 10), {.columns = 101, .rows = 41}));
}

CONETRACK_ON_EVERY_FLOAT_DEVICE(Adjoint);

}  // namespace
}  // namespace conetrack
