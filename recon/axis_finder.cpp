#include "recon/axis_finder.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/numbers.h"
#include "kernels/cpu/parallel.h"
#include "kernels/image/image_simd.h"
#include "recon/coverage.h"
#include "recon/opposite_rays.h"
#include "recon/thinned_scan.h"

namespace conetrack {
namespace {

constexpr int most_views = 240;
constexpr int finest_width = 1024;
constexpr int coarsest_width = 128;
constexpr int most_height = 96;
constexpr int least_samples = 20;

/// Smoothed images of the sampled views.
struct Level {
    Vector2 bins;
    std::vector<Image> images;
};

/// Those that have an opposite one.
std::vector<int> useful_views(const Coverage& coverage, double fan_rad) {
    std::vector<int> views;
    for (int view = 0; view < std::ssize(coverage.shares); ++view) {
        const double from_start = coverage.shares[view].orbit_rad;
        const double from_end = coverage.redundancy.arc_rad - from_start;
        if (std::max(from_start, from_end) > pi - fan_rad - 2 * coverage.shares[view].width_rad) {
            views.push_back(view);
        }
    }
    std::ranges::stable_sort(views, {}, [&](int view) { return coverage.shares[view].orbit_rad; });
    std::vector<int> kept = spread_indices(most_views, static_cast<int>(views.size()));
    std::ranges::transform(kept, kept.begin(), [&](int index) { return views[index]; });
    return kept;
}

/// From coarse to fine.
std::vector<Level> read_levels(const ThinnedLineIntegrals& source, const Vector2& bins, int across,
                               const Progress& progress) {
    const StackShape shape = source.shape();
    const int width = across == 0 ? shape.panel.columns : shape.panel.rows;
    std::vector<Level> levels;
    for (int bin = divide_up(width, coarsest_width);; bin = divide_up(bin, 3)) {
        levels.push_back({.bins = bins, .images = std::vector<Image>(shape.views)});
        levels.back().bins[across] *= bin;
        if (bin == 1) {
            break;
        }
    }
    constexpr std::array gaussian{0.3991F, 0.2420F, 0.0540F, 0.00445F};  // Of one pixel.
    for_each_index(shape.views, "Finding the axis", progress, [&](int view) {
        const Image finest = read_image(source, view);
        for (Level& level : levels) {
            const Eigen::Vector2i bin = level.bins.cwiseQuotient(bins).cast<int>();
            const Image binned = binned_image(finest, bin.x(), bin.y());
            level.images[view].setZero(binned.rows(), binned.cols());
            convolve_image(fastest_simd_target(), binned.data(), size_of(binned), gaussian, {},
                           level.images[view].data());
        }
    });
    return levels;
}

/// The mean square at each height. NaN where there are too few lines.
Eigen::ArrayXd power_by_height(const Eigen::ArrayXXf& mismatch) {
    const Eigen::ArrayXd counts = mismatch.isFinite().cast<double>().colwise().sum();
    const Eigen::ArrayXd sums = mismatch.isFinite().select(mismatch, 0).square().cast<double>().colwise().sum();
    return (counts >= least_samples).select(sums / counts, std::nan(""));
}

/// ln(a / b) over the heights that both have. Those that tell most count most.
double log_ratio(const Eigen::ArrayXd& a, const Eigen::ArrayXd& b) {
    const auto both = (a + b).isFinite();
    const double floor = 0.02 * both.select(a + b, 0).mean() + 1e-9;
    const Eigen::ArrayXd ratios = both.select(((a + floor) / (b + floor)).log(), 0);
    return (ratios * ratios.abs()).sum() / (ratios.abs().sum() + 1e-9);
}

/// For one direction of rotation.
class Search {
public:
    Search(const StatedGeometry& stated, const Coverage& coverage, const std::vector<int>& views, AxisCorrection start)
        : stated_(&stated),
          geometry_(Sampling{.views = views}.geometry(stated.corrected({.reverse = start.reverse}))),
          across_(stated.index_across_axis()),
          width_px_(across_ == 0 ? geometry_.panel.columns : geometry_.panel.rows),
          pitch_mm_(coverage.column_pitch_mm),
          half_height_mm_(coverage.half_height_mm),
          is_short_(coverage.redundancy.kind == Redundancy::Kind::short_scan),
          best_(start) {
        const Orbit orbit = fit_orbit(stated.geometry);
        radius_mm_ = orbit.radial_mm(stated.geometry.views[0].source_mm).norm();
        for (const ViewGeometry& view : stated.geometry.views) {
            stated_axis_px_ += view.project(orbit.centre_mm)[across_] / stated.geometry.view_count();
        }
    }

    [[nodiscard]] const AxisCorrection& best() const { return best_; }
    [[nodiscard]] const Eigen::ArrayXd& power() const { return power_; }

    /// Tries the axis all across the panel, and returns how deep the best valley is. A narrow overlap can match well
    /// anywhere, but only at the axis does it match better than beside it.
    double scan_offsets(const Level& level) {
        const OppositeRays rays(geometry_, pitch_mm_ * width_px_ / 2, 1500);
        const Eigen::ArrayXf heights_mm = heights(9);
        const double step_px = level.bins[across_];
        const auto offset_at = [&](int index) { return index * step_px - stated_axis_px_; };
        std::vector<Eigen::ArrayXd> powers(static_cast<std::size_t>(width_px_ / step_px));
        for_each_index(static_cast<int>(powers.size()), [&](int index) {
            powers[index] = power_by_height(mismatch(rays, level, {offset_at(index), best_.tilt_deg}, heights_mm));
        });
        constexpr int flank = 2;
        double deepest = 0;
        for (int index = flank; index + flank < std::ssize(powers); ++index) {
            const double depth = std::min(log_ratio(powers[index - flank], powers[index]),
                                          log_ratio(powers[index + flank], powers[index]));
            if (depth > deepest) {
                deepest = depth;
                best_.offset_px = offset_at(index);
            }
        }
        return deepest;
    }

    /// Gauss-Newton steps. False if the axis has left the panel.
    bool refine(const Level& level, bool keep_tilt, const Progress& progress) {
        const double axis_px = stated_axis_px_ + best_.offset_px;
        const double overlap_px = std::min(axis_px, width_px_ - axis_px);
        if (!(overlap_px > 1)) {
            return false;
        }
        const OppositeRays rays(geometry_, pitch_mm_ * overlap_px, 3000);
        const Eigen::ArrayXf heights_mm = heights(33);
        const Eigen::ArrayXf distances = rays.distances_mm() / static_cast<float>(pitch_mm_ * overlap_px);
        // Each moves a corner by about half a pixel.
        const double bin = level.bins[across_];
        const Vector2 probes(bin / 2, degrees(bin / 2 / std::max(overlap_px, half_height_mm_ / pitch_mm_)));
        const auto at = [&](double offset, double tilt, float far_stretch = 1) {
            return mismatch(rays, level, {best_.offset_px + offset * probes[0], best_.tilt_deg + tilt * probes[1]},
                            heights_mm, far_stretch);
        };
        // Off the source's plane the two rays cross, and see what is not midway at other heights. Round a full circle,
        // that cancels.
        const Eigen::ArrayXXf none = Eigen::ArrayXXf::Zero(rays.count(), heights_mm.size());
        const auto stretch = static_cast<float>(pitch_mm_ * width_px_ / 2 / radius_mm_);
        const Eigen::ArrayXXf cone = is_short_ ? (at(0, 0, 1 + stretch) - at(0, 0, 1 - stretch)) / 2 : none;
        Eigen::ArrayXXf by_offset;
        Eigen::ArrayXXf by_tilt;
        Vector2 moved = Vector2::Zero();
        for (int iteration = 0; iteration < 20; ++iteration) {
            progress.throw_if_cancelled();
            if (iteration == 0 || moved.norm() > 0.05) {
                by_offset = (at(1, 0) - at(-1, 0)) / 2;
                by_tilt = keep_tilt ? none : (at(0, 1) - at(0, -1)) / 2;
                moved.setZero();
            }
            const Eigen::ArrayXXf here = at(0, 0);
            const Vector2 step = newton_step(here, by_offset, by_tilt, cone, distances).cwiseMax(-8).cwiseMin(8);
            best_.offset_px += step[0] * probes[0];
            best_.tilt_deg += step[1] * probes[1];
            moved += step;
            power_ = power_by_height(here);
            if (step.norm() < 0.02) {
                break;
            }
        }
        return std::abs(best_.tilt_deg) < 30;
    }

private:
    [[nodiscard]] Eigen::ArrayXf heights(int count) const {
        return Eigen::ArrayXf::LinSpaced(count, -1, 1) * static_cast<float>(half_height_mm_ * (count - 1) / count);
    }

    [[nodiscard]] Eigen::ArrayXXf mismatch(const OppositeRays& rays, const Level& level,
                                           const AxisCorrection& correction, const Eigen::ArrayXf& heights_mm,
                                           float far_stretch = 1) const {
        const Eigen::Affine2d level_from_stored = Eigen::Affine2d(level.bins.cwiseInverse().asDiagonal()) *
                                                  Eigen::Translation2d((Vector2::Ones() - level.bins) / 2);
        return rays.mismatch(level.images,
                             level_from_stored * stated_->stated_from_stored(correction, across_).inverse(), heights_mm,
                             far_stretch);
    }

    /// Each height is weighted by how well it matches, and each ray by what the cone may do to it and by Huber's rule.
    /// A slope of the air's level across the panel is fitted too, and so does not pull the axis.
    static Vector2 newton_step(const Eigen::ArrayXXf& here, const Eigen::ArrayXXf& by_offset,
                               const Eigen::ArrayXXf& by_tilt, const Eigen::ArrayXXf& cone,
                               const Eigen::ArrayXf& distances) {
        const Eigen::ArrayXX<bool> valid = (here + by_offset + by_tilt + cone).isFinite();
        const Eigen::ArrayXXf sizes = valid.select(here.abs(), 0);
        const double floor = 0.1 * sizes.sum() / static_cast<double>(valid.count() + 1) + 1e-7;
        Matrix3 normal = Matrix3::Zero();
        Matrix3 of_slope = Matrix3::Zero();
        for (Eigen::Index height = 0; height < here.cols(); ++height) {
            const auto count = static_cast<double>(valid.col(height).count());
            if (count < least_samples) {
                continue;
            }
            const double scale = sizes.col(height).sum() / count + floor;
            Eigen::Matrix4d sums = Eigen::Matrix4d::Zero();
            for (Eigen::Index line = 0; line < here.rows(); ++line) {
                if (valid(line, height)) {
                    const Eigen::Vector4d terms(by_offset(line, height), by_tilt(line, height), here(line, height),
                                                distances[line]);
                    sums += terms * terms.transpose() /
                            (std::max(1.0, std::abs(terms[2]) / (3 * scale)) + std::pow(cone(line, height) / scale, 2));
                }
            }
            normal += sums.topLeftCorner<3, 3>() / (scale * scale);
            of_slope += (sums.col(3) * sums.row(3)).topLeftCorner<3, 3>() / (sums(3, 3) * scale * scale);
        }
        // In the narrow overlap of a plain round object, such a slope is all that an offset causes.
        if (of_slope(0, 0) < 0.7 * normal(0, 0)) {
            normal -= of_slope;
        }
        const Matrix2 curvature = normal.topLeftCorner<2, 2>() + (1e-4 * normal(0, 0) + 1e-9) * Matrix2::Identity();
        return -curvature.inverse() * normal.topRightCorner<2, 1>();
    }

    const StatedGeometry* stated_;
    ScanGeometry geometry_;
    int across_;
    double width_px_;
    double pitch_mm_;
    double half_height_mm_;
    bool is_short_;
    double radius_mm_ = 0;
    double stated_axis_px_ = 0;
    AxisCorrection best_;
    Eigen::ArrayXd power_;
};

/// To a hundredth, and to 0 where that moves no pixel by a twentieth: an upright panel needs no resampling.
AxisCorrection rounded(AxisCorrection correction, PanelSize panel, bool keep_tilt) {
    const auto hundredths = [](double value, double least) {
        return std::abs(value) < least ? 0 : std::round(100 * value) / 100;
    };
    correction.offset_px = hundredths(correction.offset_px, 0.05);
    if (!keep_tilt) {
        correction.tilt_deg = hundredths(correction.tilt_deg, degrees(0.05 / panel.centre_px().minCoeff()));
    }
    return correction;
}

}  // namespace

std::optional<FoundAxis> find_axis(const StatedGeometry& stated, const ProjectionSource& source,
                                   const PixelCalibration& calibration, const AxisCorrection& start, bool keep_tilt,
                                   const Progress& progress) {
    const UprightScan scan(stated.geometry);
    const Coverage coverage(scan);
    const int across = scan.transposed ? 1 : 0;
    const std::vector<int> views =
        useful_views(coverage, scan.panel.columns * coverage.column_pitch_mm / scan.views[0].radius_mm);
    if (views.size() < 4 || scan.panel.columns < 16 || scan.panel.rows < 4) {
        return std::nullopt;
    }
    Eigen::Vector2i bins;
    bins[across] = divide_up(scan.panel.columns, finest_width);
    bins[1 - across] = divide_up(scan.panel.rows, most_height);
    const std::vector<Level> levels = read_levels(
        ThinnedLineIntegrals(source, calibration, {.views = views, .column_bin = bins.x(), .row_bin = bins.y()}),
        bins.cast<double>(), across, progress);

    constexpr double least_depth = 0.15;
    const auto search = [&](bool reverse) -> std::optional<Search> {
        Search own(stated, coverage, views, {.tilt_deg = keep_tilt ? start.tilt_deg : 0, .reverse = reverse});
        const bool found =
            own.scan_offsets(levels.front()) > least_depth &&
            std::ranges::all_of(levels, [&](const Level& level) { return own.refine(level, keep_tilt, progress); });
        return found ? std::optional(own) : std::nullopt;
    };
    const std::optional<Search> as_given = search(start.reverse);
    const std::optional<Search> other_way = search(!start.reverse);
    constexpr double clear_ratio = 0.7;
    double gain = other_way ? 2 * clear_ratio : -2 * clear_ratio;
    if (as_given && other_way) {
        gain = log_ratio(as_given->power(), other_way->power());
    }
    const std::optional<Search>& chosen = gain > clear_ratio ? other_way : as_given;
    if (!chosen) {
        return std::nullopt;
    }
    return FoundAxis{.correction = rounded(chosen->best(), stated.geometry.panel, keep_tilt),
                     .direction_is_clear = std::abs(gain) > clear_ratio};
}

}  // namespace conetrack
