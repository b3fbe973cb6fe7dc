#include "recon/coarse_scan.h"

#include <oneapi/tbb/enumerable_thread_specific.h>

#include <Eigen/Geometry>
#include <algorithm>
#include <numeric>
#include <utility>

#include "core/numbers.h"
#include "kernels/correction/cpu_correction.h"
#include "kernels/cpu/parallel.h"

namespace conetrack {
namespace {

constexpr int most_views = 240;
constexpr int most_pixels_a_side = 256;
constexpr int voxels_a_side = 192;

Sampling coarse_sampling(const StackShape& shape) {
    const int bin = std::min({divide_up(std::max(shape.panel.columns, shape.panel.rows), most_pixels_a_side),
                              shape.panel.columns, shape.panel.rows});
    // Every nth view, since uneven steps would leave streaks.
    Sampling sampling{.views = {}, .column_bin = bin, .row_bin = bin};
    for (int view = 0; view < shape.views - 1; view += divide_up(shape.views, most_views)) {
        sampling.views.push_back(view);
    }
    sampling.views.push_back(shape.views - 1);
    return sampling;
}

/// The whole width of the panel, and as much of its height as the grid's shadow needs.
Eigen::AlignedBox2i band_that_sees(const ScanGeometry& geometry, const Grid& grid) {
    const Orbit orbit = fit_orbit(geometry);
    const int along = axis_lies_along_rows(geometry.views.front(), orbit) ? 0 : 1;
    const Eigen::AlignedBox3d indices(Vector3::Zero(), as_vector(grid.size) - Vector3::Ones());
    Eigen::AlignedBox2d shadow;
    for (const ViewGeometry& view : geometry.views) {
        for (int corner = 0; corner < 8; ++corner) {
            shadow.extend(
                view.project(grid.position_mm(indices.corner(static_cast<Eigen::AlignedBox3d::CornerType>(corner)))));
        }
    }
    constexpr double margin_px = 4;
    Eigen::AlignedBox2i band(Eigen::Vector2i::Zero(),
                             Eigen::Vector2i(geometry.panel.columns - 1, geometry.panel.rows - 1));
    const double last = band.max()[along];
    band.min()[along] = static_cast<int>(std::clamp(shadow.min()[along] - margin_px, 0.0, last));
    band.max()[along] = static_cast<int>(std::clamp(shadow.max()[along] + margin_px, 0.0, last));
    return band;
}

}  // namespace

CoarseScan::CoarseScan(const ProjectionSource& source, const PixelCalibration& calibration, int threads,
                       const Progress& progress)
    : sampling_(coarse_sampling(source.shape())),
      panel_(sampling_.panel(source.shape().panel)),
      line_integrals_(sampling_.views.size() * panel_.pixels()),
      host_(open_device({.name = "cpu", .threads = threads}).device) {
    const ThinnedLineIntegrals thinned(source, calibration, sampling_);
    for_each_index(thinned.shape().views, "Reading", progress, [&](int view) {
        thinned.read_as_float(view, std::span(line_integrals_).subspan(view * panel_.pixels(), panel_.pixels()));
    });
}

Volume CoarseScan::reconstruct(const ScanGeometry& coarse, const Grid& grid, double cutoff,
                               Corrections corrections) const {
    corrections.rings.reset();
    const CorrectionPlan plan = plan_correction(corrections, coarse);
    const Eigen::AlignedBox2i band = band_that_sees(coarse, grid);
    ScanGeometry cropped{.panel = {.columns = band.sizes().x() + 1, .rows = band.sizes().y() + 1}, .views = {}};
    for (const ViewGeometry& view : coarse.views) {
        cropped.views.push_back(view.resampled(band.min().cast<double>(), Matrix2::Identity()));
    }
    std::vector<float> bands(cropped.views.size() * cropped.panel.pixels());
    tbb::enumerable_thread_specific<CpuCorrection> correctors(
        [&] { return CpuCorrection(fastest_simd_target(), plan); });
    for_each_index(coarse.view_count(), [&](int view) {
        Image image = Eigen::Map<const Image>(&line_integrals_[view * panel_.pixels()], panel_.rows, panel_.columns);
        correctors.local().run(pixels_of(image));
        const auto [columns, rows] = cropped.panel;
        Eigen::Map<Image>(&bands[view * cropped.panel.pixels()], rows, columns) =
            image.block(band.min().y(), band.min().x(), rows, columns);
    });
    Volume volume(grid);
    fdk(*host_, cropped, ArraySource(cropped.panel, bands), grid, volume,
        {.filter = FilterWindow::hann, .cutoff = cutoff, .calibration = {}});
    return volume;
}

Volume CoarseScan::middle_slices(const ScanGeometry& geometry, const Corrections& corrections) const {
    const ScanGeometry coarse = sampling_.geometry(geometry);
    const UprightScan scan(coarse);
    const Coverage coverage(scan);
    const double voxel_mm = 2 * coverage.radius_mm / voxels_a_side;
    const double apart_mm = 2 * coverage.row_pitch_mm;
    const int slices = 2 * std::clamp(static_cast<int>(coverage.half_height_mm / 2 / apart_mm), 1, 4);
    return reconstruct(coarse,
                       Grid::centred({voxels_a_side, voxels_a_side, slices}, {voxel_mm, voxel_mm, apart_mm},
                                     scan.orbit.centre_mm, scan.orbit.frame),
                       std::min(1.4 * coverage.column_pitch_mm / voxel_mm, 1.0), corrections);
}

double CoarseScan::value_at(const ScanGeometry& geometry, const Corrections& corrections,
                            const Vector3& point_mm) const {
    const ScanGeometry coarse = sampling_.geometry(geometry);
    const UprightScan scan(coarse);
    const Coverage coverage(scan);
    const double reach_mm = 0.02 * coverage.radius_mm;
    if (scan.orbit.radial_mm(point_mm).norm() + 1.5 * reach_mm > coverage.radius_mm ||
        std::abs(point_mm.dot(scan.orbit.axis())) + reach_mm > coverage.half_height_mm) {
        throw SettingError("lies outside the field of view");
    }
    const Volume cube = reconstruct(
        coarse, Grid::centred({5, 5, 5}, Vector3::Constant(reach_mm / 2), point_mm, scan.orbit.frame), 1, corrections);
    return std::reduce(cube.values().begin(), cube.values().end(), 0.0) / static_cast<double>(cube.values().size());
}

bool CoarseScan::is_truncated(const ScanGeometry& geometry) const {
    const ScanGeometry coarse = sampling_.geometry(geometry);
    const UprightScan scan(coarse);
    Eigen::ArrayXf profile = Eigen::ArrayXf::Zero(scan.panel.columns);
    for (int view = 0; view < coarse.view_count(); ++view) {
        const Eigen::Map<const Image> image(&line_integrals_[view * panel_.pixels()], panel_.rows, panel_.columns);
        const Eigen::Vector2i middle = coarse.views[view].project(scan.orbit.centre_mm).cast<int>();
        profile += scan.transposed ? Eigen::ArrayXf(image.col(std::clamp(middle.x(), 0, panel_.columns - 1)))
                                   : Eigen::ArrayXf(image.row(std::clamp(middle.y(), 0, panel_.rows - 1)));
    }
    // The field ends at the edge that is farther from the axis.
    const bool first_is_farther = 2 * scan.views[0].weights.axis_column > static_cast<float>(scan.panel.columns);
    return profile[first_is_farther ? 0 : scan.panel.columns - 1] > 0.1F * profile.maxCoeff();
}

}  // namespace conetrack
