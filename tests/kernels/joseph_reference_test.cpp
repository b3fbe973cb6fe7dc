// Noise on random geometries, against Joseph's method and its transpose in float64, one weight at a time.
#include <Eigen/Geometry>
#include <cmath>
#include <random>

#include "core/numbers.h"
#include "tests/support/devices.h"
#include "tests/support/scans.h"

namespace conetrack {
namespace {

struct RandomCase {
    ScanGeometry geometry;
    Grid grid;
};

/// Upright, tilted and turned in turn, in narrow and wide cones. Voxels run from a fifth of a pixel to thirteen pixels.
RandomCase random_case(int seed) {
    std::mt19937 random(seed);
    const auto real = [&](double low, double high) { return std::uniform_real_distribution(low, high)(random); };
    const auto whole = [&](int low, int high) { return std::uniform_int_distribution(low, high)(random); };
    const auto sign = [&] { return 2.0 * whole(0, 1) - 1; };
    const PanelSize panel{.columns = whole(9, 70), .rows = seed == 6 ? 1 : whole(9, 70)};
    const double distance_mm = real(1, 6) * std::max(panel.columns, panel.rows);
    std::vector<GantryPose> poses(whole(3, 7));
    for (GantryPose& pose : poses) {
        pose = {.source_to_axis_mm = distance_mm, .source_to_panel_mm = 1.5 * distance_mm, .gantry_deg = real(0, 360)};
        pose.panel_offset_x_mm = real(-3, 3);
        pose.in_plane_deg = seed % 3 == 1 ? real(-8, 8) : 0;
        pose.out_of_plane_deg = seed % 3 == 1 ? real(-3, 3) : 0;
    }
    const Matrix2 steps_mm = Vector2(sign(), sign() * real(0.7, 1.4)).asDiagonal();
    const double voxel_px = 0.2 * std::pow(2, seed % 7);
    const auto side = [&](int pixels) {
        return std::clamp(static_cast<int>(real(0.6, 1.3) * pixels / voxel_px), 1, 45);
    };
    const Vector3 turn_axis = Vector3{real(-1, 1), real(-1, 1), real(-1, 1)}.normalized();
    const std::array size{side(panel.columns), side(panel.columns), side(panel.rows)};
    const Vector3 spacing_mm = Vector3{real(0.8, 1.2), real(0.8, 1.2), real(0.5, 2)} * voxel_px / 1.5;
    return {.geometry = make_geometry(
                poses, PanelLayout::centred(panel, seed % 4 == 3 ? Matrix2(steps_mm.rowwise().reverse()) : steps_mm)),
            .grid = Grid::centred(size, spacing_mm, Vector3::Zero(),
                                  Eigen::AngleAxisd(seed % 3 == 2 ? real(0, pi) : 0, turn_axis).toRotationMatrix())};
}

/// Calls `visit` with each voxel that a ray meets, and its weight in mm.
template <class Visit>
void follow(const Grid& grid, const Vector3& source_mm, const Vector3& pixel_mm, const Visit& visit) {
    const Matrix3 to_indices = grid.spacing_mm.cwiseInverse().asDiagonal() * grid.direction.transpose();
    const Vector3 source = to_indices * (source_mm - grid.origin_mm);
    const Vector3 ray = to_indices * (pixel_mm - source_mm);
    int axis = 0;
    const double step_mm = (pixel_mm - source_mm).norm() / ray.cwiseAbs().maxCoeff(&axis);
    for (int plane = 0; plane < grid.size.at(axis); ++plane) {
        const double share = (plane - source[axis]) / ray[axis];
        const Eigen::Array3d point = source + share * ray;
        for (int corner = 0; corner < 4 && share > 0; ++corner) {
            Eigen::Array3i voxel = point.floor().cast<int>();
            voxel[axis] = plane;
            voxel[(axis + 1) % 3] += corner % 2;
            voxel[(axis + 2) % 3] += corner / 2;
            if ((voxel >= 0 && voxel < Eigen::Array3i(grid.size.data())).all()) {
                visit((voxel.z() * grid.size[1] + voxel.y()) * grid.size[0] + voxel.x(),
                      step_mm * (1 - (point - voxel.cast<double>()).abs()).prod());
            }
        }
    }
}

void expect_close(const Volume& actual, const std::vector<double>& exact) {
    const std::vector<float> expected(exact.begin(), exact.end());
    const double scale = largest_difference(expected, std::vector<float>(expected.size()));
    ASSERT_GT(scale, 0);
    EXPECT_LT(largest_difference(actual.values(), expected) / scale, 5e-4);
}

class JosephReference : public OnEveryDevice {};

TEST_P(JosephReference, BothDirectionsAgreeOnRandomGeometries) {
    for (int seed = 0; seed < 42; ++seed) {
        SCOPED_TRACE(seed);
        const auto [geometry, grid] = random_case(seed);
        const auto [columns, rows] = geometry.panel;
        const Volume volume = noise_on(grid, seed);
        const Volume views = noise_on({.size = {columns, rows, geometry.view_count()}}, seed + 1);
        std::vector<double> sums(views.values().size());
        std::vector<double> returns(grid.voxels());
        for (int pixel = 0; pixel < std::ssize(sums); ++pixel) {
            const ViewGeometry& view = geometry.views[pixel / columns / rows];
            const int row = pixel / columns % rows;
            follow(grid, view.source_mm, view.pixel_mm(Vector2(pixel % columns, row)), [&](int voxel, double weight) {
                sums[pixel] += weight * volume.values()[voxel];
                returns[voxel] += weight * views.values()[pixel];
            });
        }
        Volume projected(views.grid());
        device().project(volume, geometry, projected, {});
        expect_close(projected, sums);
        Volume returned(grid);
        device().backproject(ArraySource(geometry.panel, views.values()), geometry, grid, returned, {});
        expect_close(returned, returns);
    }
}

CONETRACK_ON_EVERY_FLOAT_DEVICE(JosephReference);

}  // namespace
}  // namespace conetrack
