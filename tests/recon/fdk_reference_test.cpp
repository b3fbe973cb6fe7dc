// Random noise on random geometries, against textbook FDK in float64. Noise leaves no error of indexing unseen.
#include <gmock/gmock.h>

#include <cmath>
#include <random>

#include "core/numbers.h"
#include "tests/support/devices.h"
#include "tests/support/scans.h"

namespace conetrack {
namespace {

struct NoiseScan {
    std::vector<GantryPose> poses;
    PanelLayout layout;
    Grid grid;
    std::vector<float> stack;
};

Eigen::MatrixXd filtered_view(const NoiseScan& scan, int view) {
    const auto [columns, rows] = scan.layout.size;
    const GantryPose& pose = scan.poses[view];
    Eigen::MatrixXd filtered = Eigen::MatrixXd::Zero(columns, rows);
    for (int row = 0; row < rows; ++row) {
        for (int column = 0; column < columns; ++column) {
            const Vector2 on_panel = scan.layout.first_pixel_mm + scan.layout.steps_mm * Vector2(column, row);
            const Vector3 ray(on_panel.x() + pose.panel_offset_x_mm, on_panel.y() + pose.panel_offset_y_mm,
                              pose.source_to_panel_mm);
            const double weighted = scan.stack[(view * rows + row) * columns + column] * ray.z() / ray.norm();
            for (int target = 0; target < columns; ++target) {
                const int lag = std::abs(target - column);
                filtered(target, row) += weighted * (lag == 0 ? 0.25 : -(lag % 2) / (pi * pi * lag * lag));
            }
        }
    }
    return filtered / std::abs(scan.layout.steps_mm(0, 0));
}

double bilinear(const Eigen::MatrixXd& image, const Vector2& pixel) {
    double sum = 0;
    for (const double x : {std::floor(pixel.x()), std::floor(pixel.x()) + 1}) {
        for (const double y : {std::floor(pixel.y()), std::floor(pixel.y()) + 1}) {
            if (x >= 0 && y >= 0 && x < static_cast<double>(image.rows()) && y < static_cast<double>(image.cols())) {
                sum += (1 - std::abs(pixel.x() - x)) * (1 - std::abs(pixel.y() - y)) *
                       image(static_cast<int>(x), static_cast<int>(y));
            }
        }
    }
    return sum;
}

std::vector<float> reference_fdk(const NoiseScan& scan) {
    const auto [size_x, size_y, size_z] = scan.grid.size;
    const Matrix2 pixel_from_panel = scan.layout.steps_mm.diagonal().cwiseInverse().asDiagonal();
    std::vector<double> sums(scan.grid.voxels());
    for (int view = 0; view < std::ssize(scan.poses); ++view) {
        const GantryPose& pose = scan.poses[view];
        const Eigen::MatrixXd filtered = filtered_view(scan, view);
        const double sine = std::sin(radians(pose.gantry_deg));
        const double cosine = std::cos(radians(pose.gantry_deg));
        for (int voxel = 0; voxel < std::ssize(sums); ++voxel) {
            const int y = voxel / size_x % size_y;
            const int z = voxel / size_x / size_y;
            const Vector3 lps = scan.grid.position_mm(Vector3(voxel % size_x, y, z));
            const double depth = pose.source_to_axis_mm - (lps.x() * sine - lps.y() * cosine);
            const Vector2 on_panel =
                Vector2(lps.x() * cosine + lps.y() * sine, lps.z()) * pose.source_to_panel_mm / depth -
                Vector2(pose.panel_offset_x_mm, pose.panel_offset_y_mm);
            sums[voxel] += pi / static_cast<double>(scan.poses.size()) * pose.source_to_axis_mm *
                           pose.source_to_panel_mm / (depth * depth) *
                           bilinear(filtered, pixel_from_panel * (on_panel - scan.layout.first_pixel_mm));
        }
    }
    return {sums.begin(), sums.end()};
}

/// Even seeds are mirror symmetric. Voxels run from a quarter of a pixel to sixteen pixels.
NoiseScan random_scan(int seed) {
    std::mt19937 random(seed);
    const auto real = [&](double low, double high) { return std::uniform_real_distribution(low, high)(random); };
    const auto whole = [&](int low, int high) { return std::uniform_int_distribution(low, high)(random); };
    const auto sign = [&] { return 2.0 * whole(0, 1) - 1; };
    const bool symmetric = seed % 2 == 0;
    const double voxel_px =
        0.25 * std::pow(64, seed / 2 / 6.0);  // NOLINT(bugprone-integer-division): two seeds a size.

    NoiseScan scan;
    const PanelSize panel{.columns = whole(40, 150), .rows = seed == 3 ? 1 : whole(20, 90)};
    scan.layout = PanelLayout::centred(panel, Matrix2(Vector2(sign(), sign() * real(0.8, 1.2)).asDiagonal()));
    const int views = whole(5, 75);
    const double distance_mm = real(1.5, 5) * panel.columns;
    scan.poses = circular_orbit(
        {.source_to_axis_mm = distance_mm, .source_to_panel_mm = 1.6 * distance_mm, .gantry_deg = real(0, 360)}, views,
        sign() * 360 / views);
    for (GantryPose& pose : scan.poses) {
        pose.panel_offset_x_mm = real(-0.5, 0.5);
        pose.panel_offset_y_mm = symmetric ? 0 : real(-1, 1) * std::min(panel.rows / 3.0, 4.0);
    }
    std::ranges::shuffle(scan.poses, random);

    const Vector3 spacing_mm = Vector3(real(0.8, 1.2), real(0.8, 1.2), 1) * voxel_px / 1.6;
    const auto side = [&](int pixels, int most) {
        return std::clamp(static_cast<int>(real(1, 1.4) * pixels / voxel_px), 1, most);
    };
    scan.grid = Grid::centred({side(panel.columns, 37), side(panel.columns, 43), side(panel.rows, 290)}, spacing_mm,
                              {real(-5, 5), real(-5, 5), symmetric || panel.rows == 1 ? 0 : real(-3, 3)});
    scan.stack.resize(panel.pixels() * views);
    std::ranges::generate(scan.stack, [&] { return static_cast<float>(real(-1, 1)); });
    return scan;
}

class FdkReference : public OnEveryDevice {
protected:
    void expect_agreement(const NoiseScan& scan) {
        const std::vector<float> expected = reference_fdk(scan);
        const Volume volume =
            reconstruct(make_geometry(scan.poses, scan.layout), ArraySource(scan.layout.size, scan.stack), scan.grid,
                        {.extend = false, .mask = false, .calibration = {}});
        const double scale = rms_difference(expected, std::vector<float>(expected.size()));
        ASSERT_GT(scale, 0);
        EXPECT_LT(rms_difference(volume.values(), expected) / scale, is_half() ? 4e-3 : 2e-4);
        EXPECT_LT(largest_difference(volume.values(), expected) / scale, is_half() ? 4e-2 : 5e-3);
    }
};

TEST_P(FdkReference, AgreesOnRandomGeometries) {
    for (int seed = 0; seed < 14; ++seed) {
        SCOPED_TRACE(seed);
        expect_agreement(random_scan(seed));
    }
}

TEST_P(FdkReference, AgreesWhenMemoryForcesSlabs) {
    DeviceOptions options = device_options();
    options.memory_limit_bytes = 1500000;
    open(options);
    NoiseScan scan = random_scan(0);
    scan.grid = Grid::centred({64, 64, 181}, Vector3::Constant(0.3));
    expect_agreement(scan);
    Volume volume(scan.grid);
    EXPECT_GE(fdk(device(), make_geometry(scan.poses, scan.layout), ArraySource(scan.layout.size, scan.stack),
                  scan.grid, volume)
                  .slabs,
              3);
}

TEST_P(FdkReference, AgreesOnAGridThatReachesTowardsTheSource) {
    NoiseScan scan = random_scan(1);
    scan.grid = Grid::centred({21, 21, 5}, Vector3(0.06, 0.06, 0.01) * scan.poses[0].source_to_axis_mm);
    expect_agreement(scan);
}

TEST_P(FdkReference, AgreesOnThousandsOfViews) {
    NoiseScan scan{.poses = circle(3142),
                   .layout = PanelLayout::centred({.columns = 23, .rows = 5}, 1.0),
                   .grid = Grid::centred({9, 8, 3}, Vector3::Ones()),
                   .stack = {}};
    for (int pixel = 0; pixel < 3142 * 23 * 5; ++pixel) {
        scan.stack.push_back(static_cast<float>(std::sin(1e-3 * pixel * pixel)));
    }
    expect_agreement(scan);
}

CONETRACK_ON_EVERY_DEVICE(FdkReference);

}  // namespace
}  // namespace conetrack
