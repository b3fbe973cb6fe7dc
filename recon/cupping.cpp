#include "recon/cupping.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "core/quantile.h"
#include "recon/even_voxels.h"

namespace conetrack {
namespace {

constexpr std::size_t least_voxels = 200;

Eigen::Map<const Eigen::ArrayXf> values_of(const Volume& volume) {
    return {volume.values().data(), std::ssize(volume.values())};
}

/// The width is the logarithm of its share of the panel's.
enum Strength : std::uint8_t { hardening, scatter, glare, width };
using Strengths = Eigen::Vector4d;

/// The mean difference of each patch's pairs, relative to the material. Noise and streaks average out of it. They
/// would favour too weak a correction, which amplifies them less.
using Unevenness = Eigen::ArrayXd;

class CuppingFit {
public:
    CuppingFit(const CoarseScan& scan, const ScanGeometry& geometry, Corrections start, const EvenVoxels& even,
               const Volume& slices)
        : scan_(&scan), geometry_(&geometry), start_(std::move(start)), even_(&even), patches_(even.patches(slices)) {}

    [[nodiscard]] bool has_enough_patches() const {
        return std::ranges::count_if(patches_, &EvenVoxels::Patch::is_material) >= 10;
    }

    [[nodiscard]] Corrections corrections(const Strengths& strengths) const {
        Corrections result = start_;
        result.hardening = strengths[hardening];
        result.scatter = strengths[scatter];
        result.glare = strengths[glare];
        result.scatter_width_mm = std::exp(strengths[width]) * panel_extent_mm(*geometry_);
        return result;
    }

    [[nodiscard]] Unevenness unevenness(const Strengths& strengths) const {
        const Volume slices = scan_->middle_slices(*geometry_, corrections(strengths));
        const float level = values_of(slices)(even_->material()).mean();
        Unevenness result(patches_.size());
        std::ranges::transform(patches_, result.begin(), [&](const EvenVoxels::Patch& patch) {
            // Streaks in air do not grow with the material's level, so raising that must not count as a gain.
            return patch.differences(slices).mean() / (patch.is_material ? level : even_->level());
        });
        return result;
    }

    /// One Gauss-Newton step within the bounds, halved until it helps. False once it no longer matters.
    bool improve(Strengths& strengths, Unevenness& here, const Strengths& low, const Strengths& high) const {
        const Eigen::ArrayXd weights = robust_weights(here);
        const Strengths probes(0.002, 0.002, 0.001, 0.1);
        Eigen::MatrixX4d slopes = Eigen::MatrixX4d::Zero(here.rows(), 4);
        Strengths gradient = Strengths::Zero();
        for (int k = 0; k < 4; ++k) {
            if (low[k] < high[k] && (k != width || corrections(strengths).has_scatter())) {
                const Unevenness slope = (unevenness(strengths + probes[k] * Strengths::Unit(k)) - here) / probes[k];
                gradient[k] = (weights * slope * here).sum();
                slopes.col(k) = weights.sqrt() * slope;
            }
        }
        const Eigen::Matrix4d curvature = slopes.transpose() * slopes;
        Strengths step = Strengths::Zero();
        for (int turn = 0; turn < 20000; ++turn) {
            if (const int k = turn % 4; curvature(k, k) > 0) {
                const double reach = k == width ? 0.4 : 1;
                step[k] = std::clamp(step[k] - (gradient[k] + curvature.row(k).dot(step)) / curvature(k, k),
                                     std::max(low[k] - strengths[k], -reach), std::min(high[k] - strengths[k], reach));
            }
        }
        if (step.isZero()) {
            return false;
        }
        for (int halving = 0; halving < 4; ++halving, step /= 2) {
            if (Unevenness there = unevenness(strengths + step); cost(there, weights) < cost(here, weights)) {
                const bool mattered = cost(there, weights) < 0.99 * cost(here, weights);
                strengths += step;
                here = std::move(there);
                return mattered;
            }
        }
        return false;
    }

    /// Cauchy's, so that faint edges and streaks hardly count.
    [[nodiscard]] Eigen::ArrayXd robust_weights(const Unevenness& unevenness) const {
        Eigen::ArrayXd weights(patches_.size());
        std::vector<float> sizes;
        for (Eigen::Index index = 0; index < weights.size(); ++index) {
            weights[index] = patches_[index].weight;
            if (patches_[index].is_material) {
                sizes.push_back(static_cast<float>(std::abs(unevenness[index])));
            }
        }
        return weights / (1 + (unevenness / (2 * quantile(sizes, 0.6) + 1e-6)).square());
    }

    static double cost(const Unevenness& unevenness, const Eigen::ArrayXd& weights) {
        return (weights * unevenness.square()).sum() / weights.sum();
    }

private:
    const CoarseScan* scan_;
    const ScanGeometry* geometry_;
    Corrections start_;
    const EvenVoxels* even_;
    std::vector<EvenVoxels::Patch> patches_;
};

double three_digits(double value) {
    const double unit = value > 0 ? std::pow(10, 2 - std::floor(std::log10(value))) : 1;
    return std::round(value * unit) / unit;
}

}  // namespace

std::optional<Corrections> fit_cupping(const CoarseScan& scan, const ScanGeometry& geometry, const Corrections& start,
                                       CuppingUnknowns unknowns, const Progress& progress) {
    const double width_mm = start.scatter_width_mm.value_or(usual_scatter_width_mm(geometry));
    Corrections result = start;
    result.hardening = unknowns.hardening ? 0 : start.hardening;
    result.scatter = unknowns.scatter ? 0 : start.scatter;
    result.glare = unknowns.scatter ? 0 : start.glare;
    const Strengths none(result.hardening, result.scatter, result.glare,
                         std::log(width_mm / panel_extent_mm(geometry)));
    const Eigen::Array4<bool> is_free(unknowns.hardening, unknowns.scatter, unknowns.scatter, unknowns.scatter_width);
    const Strengths low = is_free.select(Strengths(0, 0, 0, std::log(0.05)), none);
    const Strengths high = is_free.select(Strengths(1, 2, 0.5, std::log(0.7)), none);
    const Volume slices = scan.middle_slices(geometry, result);
    const EvenVoxels even(slices);
    const CuppingFit fit(scan, geometry, start, even, slices);
    if (even.material().size() < least_voxels || !fit.has_enough_patches()) {
        return std::nullopt;
    }
    Strengths strengths = none;
    const Unevenness before = fit.unevenness(none);
    Unevenness after = before;
    constexpr int most_steps = 12;
    for (int step = 0; step < most_steps && fit.improve(strengths, after, low, high); ++step) {
        progress.report("Fitting corrections", (step + 1.0) / most_steps);
    }
    const Eigen::ArrayXd weights = fit.robust_weights(after);
    constexpr double least_gain = 5e-4 * 5e-4;  // Half an HU between the voxels of a pair.
    if (CuppingFit::cost(before, weights) > 1.3 * CuppingFit::cost(after, weights) + least_gain) {
        const Corrections fitted = fit.corrections(strengths);
        result.hardening = unknowns.hardening ? three_digits(fitted.hardening) : start.hardening;
        result.scatter = unknowns.scatter ? three_digits(fitted.scatter) : start.scatter;
        result.glare = unknowns.scatter ? three_digits(fitted.glare) : start.glare;
        if (unknowns.scatter_width && result.has_scatter()) {
            result.scatter_width_mm = three_digits(fitted.scatter_width_mm.value_or(width_mm));
        }
    }
    return result;
}

std::optional<HounsfieldScale> find_water(const CoarseScan& scan, const ScanGeometry& geometry,
                                          const Corrections& corrections) {
    const Volume slices = scan.middle_slices(geometry, corrections);
    const EvenVoxels even(slices);
    const auto median = [&](const std::vector<int>& voxels) {
        Eigen::ArrayXf values = values_of(slices)(voxels);
        return quantile({values.data(), voxels.size()}, 0.5);
    };
    if (even.material().size() < least_voxels) {
        return std::nullopt;
    }
    return HounsfieldScale{.water = median(even.material()),
                           .air = even.air().size() < least_voxels ? 0 : median(even.air())};
}

}  // namespace conetrack
