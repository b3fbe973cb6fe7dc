#include "recon/binned_fdk.h"

#include <oneapi/tbb/enumerable_thread_specific.h>

#include <algorithm>
#include <atomic>
#include <cmath>

#include "kernels/cpu/parallel.h"
#include "kernels/views/cpu_view_reader.h"
#include "recon/denoise.h"
#include "recon/iterative/first_estimate.h"
#include "recon/iterative/survey.h"
#include "recon/precision.h"
#include "recon/thinned_scan.h"

namespace conetrack {
namespace {

constexpr std::string_view stage = "Reconstructing phases";

Eigen::Map<Eigen::ArrayXf> array_of(std::span<float> values) {
    return {values.data(), std::ssize(values)};
}

/// Corrected line integrals in host memory. What is written to it as a sink is subtracted.
class KeptViews final : public VolumeSink {
public:
    KeptViews(const ProjectionSource& source, const FbpPlan& plan, const Sampling& sampling, const Progress& progress)
        : panel_(sampling.panel(source.shape().panel)) {
        const auto [stored, views, pixel_type] = source.shape();
        values_ = Buffer<float>(panel_.pixels() * views);
        tbb::enumerable_thread_specific<CpuViewReader> readers(
            [&] { return CpuViewReader(fastest_simd_target(), plan.calibration, plan.correction, source, 0); });
        for_each_index(views, stage, progress, [&, size = stored](int view) {
            CpuViewReader& reader = readers.local();
            repaired_ += reader.read(view);
            Eigen::Map<Image>(of_view(view).data(), panel_.rows, panel_.columns) =
                binned_image(Eigen::Map<const Image>(reader.line_integrals(), size.rows, size.columns),
                             sampling.column_bin, sampling.row_bin);
        });
    }

    void write_slice(int view, std::span<const float> values) override {
        array_of(of_view(view)) -= Eigen::Map<const Eigen::ArrayXf>(values.data(), std::ssize(values));
    }

    [[nodiscard]] ArraySource source() const { return {panel_, values_.span()}; }
    [[nodiscard]] std::size_t repaired_pixels() const { return repaired_; }

private:
    std::span<float> of_view(int view) { return values_.span().subspan(view * panel_.pixels(), panel_.pixels()); }

    PanelSize panel_;
    Buffer<float> values_;
    std::atomic<std::size_t> repaired_ = 0;
};

class ChosenViews final : public ProjectionSource {
public:
    ChosenViews(const ProjectionSource& source, std::span<const int> views) : source_(&source), views_(views) {}

    [[nodiscard]] StackShape shape() const override {
        return {.panel = source_->shape().panel, .views = static_cast<int>(views_.size())};
    }
    void read_view(int view, std::span<std::byte> pixels) const override { source_->read_view(views_[view], pixels); }

private:
    const ProjectionSource* source_;
    std::span<const int> views_;
};

/// The whole scan's redundancy weights hold, since a bin's views spread over the same arc.
FbpPlan plan_of_bin(const FbpPlan& whole, const PhaseBins& bins, int bin, const Coverage& coverage) {
    FbpPlan plan = whole;
    plan.filter.views.clear();
    plan.backprojection.views.clear();
    const std::vector<double> widths_rad = bins.widths_rad(bin, coverage);
    for (std::size_t k = 0; k < widths_rad.size(); ++k) {
        const int view = bins.views[bin][k];
        const auto widening = static_cast<float>(widths_rad[k] / coverage.shares[view].width_rad);
        plan.filter.views.emplace_back(whole.filter.views[view]).scale *= widening;
        plan.filter.gain = std::max(plan.filter.gain, whole.filter.gain * widening);
        plan.backprojection.views.push_back(whole.backprojection.views[view]);
    }
    return plan;
}

/// Of all that the rays through the grid pass within the field of view. Breathing leaves faint, broad streaks in FDK.
/// Projected, they add up to that very motion, and would take over half of it out of the phases. So they are smoothed
/// away, as Star-Lack et al. (2018) do.
Volume still_estimate(Device& device, const ScanGeometry& geometry, const UprightScan& scan, const Coverage& coverage,
                      const ProjectionSource& source, const Grid& grid, const FdkOptions& options,
                      const Progress& progress) {
    const Vector3 pixel_mm(coverage.column_pitch_mm, coverage.column_pitch_mm, coverage.row_pitch_mm);
    constexpr double widest = 400;  // In voxels, so that a fine region does not cost a whole field of them.
    const Vector3 spacing_mm = grid.spacing_mm.cwiseMax(pixel_mm).cwiseMax(2 * coverage.radius_mm / widest);
    Grid lattice = grid;
    lattice.spacing_mm = spacing_mm;
    for (int axis = 0; axis < 3; ++axis) {
        lattice.size.at(axis) =
            static_cast<int>(std::ceil(grid.size.at(axis) * grid.spacing_mm[axis] / spacing_mm[axis]));
    }
    const Domain domain = Domain::around(lattice, scan, coverage.radius_mm, coverage.radius_mm, true);
    device.check_host_room(3.0 * sizeof(float) * static_cast<double>(domain.grid.voxels()), "the still estimate");
    Volume still = first_estimate(device, geometry, source, domain, options, progress.part(stage, 0.2, 0.35));
    const double material = Survey::of(scan, coverage, source, options, spacing_mm.x()).attenuation_per_mm;
    // Diffusion then reaches about 7 mm, or with fine voxels as far as is affordable.
    const auto iterations = static_cast<int>(std::clamp(135 / std::pow(spacing_mm.minCoeff(), 2), 20.0, 100.0));
    denoise(device, still, still, {.noise = 0.05 * material, .iterations = iterations, .fidelity = 0},
            progress.part(stage, 0.35, 0.4));
    const auto faintest = static_cast<float>(0.1 * material);  // Less is air, with streaks.
    for_each_index(domain.grid.size[2], [&](int z) {
        auto slice = array_of(still.slice(z));
        slice = (slice > faintest).select(slice, 0);
    });
    return still;
}

Sampling sampling_for(const ScanGeometry& geometry, const Grid& grid, bool binned) {
    const UprightScan scan(geometry);
    const Coverage coverage(scan);
    const auto bin = [&](double voxel_mm, double pixel_mm, int pixels) {
        return binned ? std::clamp(static_cast<int>(voxel_mm / pixel_mm + 0.1), 1, std::max(pixels / 32, 1)) : 1;
    };
    const int across = bin(grid.spacing_mm.head<2>().minCoeff(), coverage.column_pitch_mm, scan.panel.columns);
    const int along = bin(grid.spacing_mm.z(), coverage.row_pitch_mm, scan.panel.rows);
    return {.views = spread_indices(geometry.view_count(), geometry.view_count()),
            .column_bin = scan.transposed ? along : across,
            .row_bin = scan.transposed ? across : along};
}

}  // namespace

FbpReport binned_fdk(Device& device, const ScanGeometry& geometry, const ProjectionSource& source,
                     const PhaseBins& bins, std::span<Volume> phases, const BinnedFdkOptions& options,
                     const Progress& progress) {
    check_pairing(geometry, source);
    bins.check_filled();
    const Grid& grid = phases.front().grid();
    const FbpPlan stored = plan_fdk(geometry, grid, options.fdk);
    return device.with_threads([&] {
        const Sampling sampling = sampling_for(geometry, grid, options.binned);
        device.check_host_room(
            static_cast<double>(sizeof(float) * sampling.panel(geometry.panel).pixels() * geometry.views.size() +
                                (options.mckinnon_bates ? 3 * grid.bytes() : 0)),
            "a reconstruction of these phases");
        KeptViews kept(source, stored, sampling, progress.part(stage, 0, 0.2));
        const ArraySource views = kept.source();
        const ScanGeometry coarse = sampling.geometry(geometry);
        FdkOptions plain = options.fdk;
        plain.calibration = {};
        plain.corrections = {};
        plain.binning *= stored.filter.transposed ? sampling.row_bin : sampling.column_bin;
        FbpPlan whole = plan_fdk(coarse, grid, plain);
        if (!plain.precision && device.has_half_precision()) {
            plain.precision = whole.precision = sufficient_precision(whole, views);
        }
        const UprightScan scan(coarse);
        const Coverage coverage(scan);

        std::optional<Volume> of_all;
        if (options.mckinnon_bates) {
            const Volume still = still_estimate(device, coarse, scan, coverage, views, grid, plain, progress);
            device.filtered_backprojection(whole, views, of_all.emplace(grid), progress.part(stage, 0.4, 0.55));
            device.project(still, coarse, kept, progress.part(stage, 0.55, 0.8));
            // What is left of still edges and of the noise would make the finest streaks.
            plain.filter = plain.filter == FilterWindow::ram_lak ? FilterWindow::hann : plain.filter;
            plain.binning = options.fdk.binning;
            whole.filter = plan_fdk(coarse, grid, plain).filter;
        }
        FbpReport report;
        for (int bin = 0; bin < bins.count(); ++bin) {
            const double share = 0.2 / bins.count();
            const double earlier_seconds = report.backprojection_seconds;
            report = device.filtered_backprojection(plan_of_bin(whole, bins, bin, coverage),
                                                    ChosenViews(views, bins.views[bin]), phases[bin],
                                                    progress.part(stage, 0.8 + bin * share, 0.8 + (bin + 1) * share));
            report.backprojection_seconds += earlier_seconds;
        }
        if (of_all) {
            // The estimate lacks what lies outside the field of view. That is in every bin alike, so their mean goes.
            Volume mean = mean_over_time(phases, bins);
            for_each_index(grid.size[2], [&](int z) {
                array_of(of_all->slice(z)) -= array_of(mean.slice(z));
                for (Volume& phase : phases) {
                    array_of(phase.slice(z)) += array_of(of_all->slice(z));
                }
            });
        }
        report.repaired_pixels = kept.repaired_pixels();
        return report;
    });
}

}  // namespace conetrack
