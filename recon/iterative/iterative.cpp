#include "recon/iterative/iterative.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>

#include "recon/iterative/first_estimate.h"
#include "recon/iterative/surroundings.h"
#include "recon/iterative/survey.h"
#include "recon/thinned_scan.h"

namespace conetrack {
namespace {

/// Of the source's distance. Planes of voxels must stay well in front of the source.
constexpr double widest_share = 0.6;

/// What one reconstruction knows of its scan.
struct Setup {
    const ScanGeometry* geometry;
    UprightScan scan;
    Coverage coverage;
    double widest_mm;

    explicit Setup(const ScanGeometry& views)
        : geometry(&views),
          scan(views),
          coverage(scan),
          widest_mm(widest_share * std::ranges::min(scan.views, {}, &UprightPanel::radius_mm).radius_mm) {
        if (coverage.radius_mm > widest_mm) {
            throw GeometryError("iterative methods take fans of up to 73 degrees, and this one is wider; use FDK");
        }
    }

    [[nodiscard]] Domain domain(const Grid& grid, double radius_mm, bool whole_width) const {
        const double least_mm = coverage.radius_mm + 2 * grid.spacing_mm.head<2>().maxCoeff();
        return Domain::around(grid, scan, coverage.radius_mm, std::min(std::max(radius_mm, least_mm), widest_mm),
                              whole_width);
    }

    [[nodiscard]] Level level(const Domain& domain, const Subsets& subsets, bool binned) const {
        return {.domain = domain, .panels = PlanePanels(*geometry, scan, coverage, domain, subsets.views, binned)};
    }
};

Subsets subsets_for(const IterativeOptions& options, const UprightScan& scan, const PhaseBins& bins) {
    const auto views = static_cast<int>(std::ranges::min(bins.views, {}, &std::vector<int>::size).size());
    if (options.subsets > views) {
        throw SettingError(fmt::format("--subsets is {}, but {} has only {} views", options.subsets,
                                       bins.count() > 1 ? "a bin" : "the scan", views));
    }
    const int chosen = std::clamp(views / 12, 1, 24);
    return {scan, bins.views, options.subsets > 0 && options.solver != Solver::cgls ? options.subsets : chosen};
}

double voxels_of(const Domain& domain) {
    return bytes_of(domain.grid.size) / sizeof(float);
}

class Reconstruction {
public:
    Reconstruction(Device& device, const Setup& setup, const ProjectionSource& source, const PhaseBins& bins,
                   const Grid& grid, const IterativeOptions& options, const Progress& progress)
        : device_(&device),
          setup_(&setup),
          source_(&source),
          bins_(&bins),
          options_(&options),
          progress_(&progress),
          survey_(Survey::of(setup.scan, setup.coverage, source, options.fdk, grid.spacing_mm.minCoeff())),
          subsets_(subsets_for(options, setup.scan, bins)),
          space_(device.workspace()),
          wanted_(grid) {}

    IterativeReport run(const std::vector<VolumeSink*>& sinks, const IterationObserver& observer) {
        const Domain whole = setup_->domain(wanted_, survey_.radius_mm, true);
        const Domain region = setup_->domain(wanted_, survey_.radius_mm, false);
        // Round voxels that are much finer than the pixels, coarser ones lose nothing.
        const bool is_zoom = wanted_.spacing_mm.head<2>().maxCoeff() < 0.7 * setup_->coverage.column_pitch_mm;
        const bool at_once =
            !survey_.is_truncated && voxels_of(whole) <= 2 * std::max(voxels_of(region), is_zoom ? 0 : cheap_voxels());
        const Level level = checked_level(at_once ? whole : region, *options_, bins_->count(), !at_once);
        std::optional<Surroundings> outside;
        if (!at_once) {
            outside.emplace(surroundings(region, whole));
        }
        Stage stage = load(level, *options_, outside ? &*outside : nullptr);
        outside.reset();
        split_into_phases(stage.problem, level, bins_->count());

        const auto write = [&](int phase, VolumeSink& target) {
            DomainWindow window(level.domain, wanted_, options_->fdk.mask ? setup_->coverage.radius_mm : 1e30,
                                stage.problem.lowest, target);
            download_columns(*space_, stage.problem.phases[phase], window);
        };
        report_.subsets = options_->solver == Solver::cgls ? 1 : subsets_.count() / bins_->count();
        report_.solved_size = level.domain.grid.size;
        report_.tv_weight = options_->solver == Solver::tv ? variation(level, *options_, bins_->count()).strength : 0;
        solve(stage.problem, level, *options_,
              {.iterations = options_->iterations,
               .report = [&](double fraction) { progress_->report("Iterating", fraction); },
               .passed =
                   [&](double residual) {
                       report_.residuals.push_back(residual);
                       if (observer) {
                           observer(report_, [&](VolumeSink& target) { write(0, target); });
                       }
                   }});
        for (int phase = 0; phase < bins_->count(); ++phase) {
            write(phase, *sinks[phase]);
        }
        progress_->report("Iterating", 1);
        return report_;
    }

private:
    struct Stage {
        std::unique_ptr<ProjectorPair> pair;
        Problem problem;
    };

    /// As many as are soon solved for, however few are wanted.
    [[nodiscard]] double cheap_voxels() const {
        return std::min(3e9 / setup_->geometry->view_count(), 16e6 / bins_->count());
    }

    [[nodiscard]] Level checked_level(const Domain& domain, const IterativeOptions& options, int phases,
                                      bool has_outside) const {
        const std::string purpose = fmt::format("{} on {} voxels", solver_names.at(static_cast<int>(options.solver)),
                                                fmt::join(domain.grid.size, " x "));
        // One of these takes the estimate on its way out.
        const double volumes =
            (options.solver == Solver::tv ? 3 + 3 * phases : 4) + (survey_.is_truncated && !has_outside ? 1 : 0);
        if (constexpr double too_many_to_plan = 2e10; voxels_of(domain) > too_many_to_plan) {
            space_->check_room(volumes * bytes_of(domain.grid.size), purpose);
        }
        domain.grid.validate();
        Level level = setup_->level(domain, subsets_, options.binned);
        const double stacks = 2 + (options.solver == Solver::cgls ? 1 : 1.0 / subsets_.count());
        const double volume_bytes = bytes_of(level.volume_size());
        const double stack_bytes = bytes_of(level.views_size());
        space_->check_room(
            std::max(volumes * volume_bytes + stacks * stack_bytes, has_outside ? volume_bytes + 4 * stack_bytes : 0),
            purpose);
        return level;
    }

    Stage load(const Level& level, const IterativeOptions& options, const Surroundings* outside) {
        std::optional<Volume> start;
        if (options.start_from_fdk) {
            start = first_estimate(*device_, *setup_->geometry, *source_, level.domain, options.fdk, *progress_);
        }
        if (start && outside != nullptr) {
            outside->fill_in(level.domain, *start);
        }
        Stage stage{.pair = space_->projector_pair(level.panels.sheets(), *progress_), .problem = {}};
        Problem& problem = stage.problem;
        problem = {.space = space_.get(),
                   .pair = stage.pair.get(),
                   .volume = start ? upload_columns(*space_, *start) : space_->allocate(level.volume_size()),
                   .data = space_->allocate(level.views_size()),
                   .weights = space_->allocate(level.views_size()),
                   .subset_starts = subsets_.starts,
                   .lowest = options.non_negative ? 0 : std::numeric_limits<float>::lowest()};
        RebinningPlan plan =
            level.panels.rebinning(*setup_->geometry, options.solver == Solver::tv ? weight_fading : 0);
        plan.calibration = options.fdk.calibration;
        plan.correction = plan_correction(options.fdk.corrections, *setup_->geometry, options.fdk.binning);
        report_.repaired_pixels = space_->rebin(plan, *source_, problem.data, problem.weights, *progress_);
        if (space_->apply(SquaredNorm(), problem.weights) == 0) {
            throw SettingError(
                "no measured ray is as large as these voxels and passes through them; move or refine the volume");
        }
        if (outside != nullptr) {
            outside->subtract(level, problem, *progress_);
        } else if (survey_.is_truncated && start) {
            extend_object(problem, level.domain, setup_->coverage.radius_mm, *start, *progress_);
        }
        return stage;
    }

    void split_into_phases(Problem& problem, const Level& level, int count) const {
        problem.phases = {problem.volume};
        while (std::ssize(problem.phases) < count) {
            space_->copy(problem.volume, problem.phases.emplace_back(space_->allocate(level.volume_size())));
        }
    }

    /// The weight is a multiple of the noise that the data's gradient has in a voxel. Voxels cannot match sharp edges
    /// exactly, which counts as noise too.
    [[nodiscard]] TotalVariation variation(const Level& level, const IterativeOptions& options, int phases) const {
        const Vector3& spacing_mm = level.domain.grid.spacing_mm;
        const double across_mm = spacing_mm.head<2>().maxCoeff();
        const double noise = std::hypot(survey_.noise_mm / std::sqrt(across_mm * spacing_mm.z()),
                                        0.1 * survey_.attenuation_per_mm * across_mm);
        const double gradient_noise =
            std::sqrt(1.0 * setup_->geometry->view_count() / phases) * noise / across_mm / level.panels.pitch().prod();
        // In phases, streaks that mimic the motion must cost more than the motion itself.
        return {.strength = options.tv_strength * (phases > 1 ? 0.8 : 0.4) * gradient_noise,
                .spacing = spacing_mm,
                .settled = 1.5e-4 * survey_.attenuation_per_mm,
                .time_strength = options.time_strength * 0.5 * gradient_noise,
                .is_cyclic = bins_->is_cyclic};
    }

    void solve(const Problem& problem, const Level& level, const IterativeOptions& options,
               const Schedule& schedule) const {
        switch (options.solver) {
            case Solver::cgls:
                solve_cgls(problem, schedule);
                break;
            case Solver::os_sart:
                solve_os_sart(problem, schedule);
                break;
            case Solver::tv:
                solve_tv(problem, variation(level, options, static_cast<int>(problem.phases.size())), schedule);
                break;
        }
    }

    /// Solves for the whole width on coarser voxels, always by TV, which best settles a truncated object.
    Surroundings surroundings(const Domain& region, const Domain& whole) {
        const Grid& fine = region.grid;
        // What no view sees whole has no detail to resolve.
        const Vector2 end_mm = Vector2(fine.size[0], fine.size[1]).cwiseProduct(fine.spacing_mm.head<2>());
        const bool holds_field =
            region.axis_mm.cwiseMin(end_mm - region.axis_mm).minCoeff() >= setup_->coverage.radius_mm;
        const double voxel_mm = fine.spacing_mm.head<2>().maxCoeff();
        const double affordable = std::cbrt(voxels_of(whole) / std::max(voxels_of(region) / 2, cheap_voxels()));
        const double coarser = std::max({holds_field ? setup_->coverage.radius_mm / 24 / voxel_mm : affordable,
                                         setup_->coverage.column_pitch_mm / voxel_mm, 1.0});
        const IterativeOptions options{.fdk = options_->fdk};
        Grid covering = fine;
        covering.spacing_mm *= coarser;
        std::ranges::for_each(covering.size, [&](int& side) { side = static_cast<int>(side / coarser) + 1; });
        // Still surroundings within the field of view would explain away part of the region's motion.
        const int phases = holds_field ? 1 : bins_->count();
        Level level = checked_level(setup_->domain(covering, survey_.radius_mm, true), options, phases, false);
        Stage stage = load(level, options, nullptr);
        split_into_phases(stage.problem, level, phases);
        solve(stage.problem, level, options,
              {.report = [&](double fraction) { progress_->report("Estimating the surroundings", fraction); }});
        return {std::move(level), stage.problem, region};
    }

    Device* device_;
    const Setup* setup_;
    const ProjectionSource* source_;
    const PhaseBins* bins_;
    const IterativeOptions* options_;
    const Progress* progress_;
    Survey survey_;
    Subsets subsets_;
    std::unique_ptr<Workspace> space_;
    Grid wanted_;
    IterativeReport report_;
};

IterativeReport reconstruct_bins(Device& device, const ScanGeometry& geometry, const ProjectionSource& source,
                                 const PhaseBins& bins, const Grid& grid, const std::vector<VolumeSink*>& sinks,
                                 const IterativeOptions& options, const Progress& progress,
                                 const IterationObserver& observer) {
    check_pairing(geometry, source);
    if (!options.fdk.shifts_mm.empty()) {
        // Only the target moves as its track does, so the rest of each view would contradict the others.
        throw SettingError("--motion works with --method fdk only");
    }
    plan_fdk(geometry, grid, options.fdk);  // For its checks.
    const Setup setup(geometry);
    const Coverage& coverage = setup.coverage;
    const Vector3 finest_mm = Vector3(coverage.column_pitch_mm, coverage.column_pitch_mm, coverage.row_pitch_mm) / 8;
    if ((grid.spacing_mm.array() < finest_mm.array()).any()) {
        throw SettingError(fmt::format(
            "iterative methods take voxels down to an eighth of a pixel; give a --spacing of {:.3g} or more",
            1.005 * finest_mm.maxCoeff()));
    }
    return device.with_threads(
        [&] { return Reconstruction(device, setup, source, bins, grid, options, progress).run(sinks, observer); });
}

}  // namespace

IterativeReport reconstruct_iteratively(Device& device, const ScanGeometry& geometry, const ProjectionSource& source,
                                        const Grid& grid, VolumeSink& sink, const IterativeOptions& options,
                                        const Progress& progress, const IterationObserver& observer) {
    const PhaseBins all{.views = {spread_indices(geometry.view_count(), geometry.view_count())}};
    return reconstruct_bins(device, geometry, source, all, grid, {&sink}, options, progress, observer);
}

IterativeReport reconstruct_phases_iteratively(Device& device, const ScanGeometry& geometry,
                                               const ProjectionSource& source, const PhaseBins& bins,
                                               std::span<Volume> phases, const IterativeOptions& options,
                                               const Progress& progress) {
    if (options.solver != Solver::tv) {
        throw SettingError("--phases works with --method fdk or tv");
    }
    bins.check_filled();
    std::vector<VolumeSink*> sinks;
    std::ranges::transform(phases, std::back_inserter(sinks), [](Volume& phase) { return &phase; });
    return reconstruct_bins(device, geometry, source, bins, phases.front().grid(), sinks, options, progress, {});
}

std::vector<TuningResult> tune_iterative(Device& device, const ScanGeometry& geometry, const Grid& grid,
                                         const Progress& progress) {
    const Setup setup(geometry);
    return device.with_threads([&] {
        const auto space = device.workspace();
        const Domain domain = setup.domain(grid, least_widening * setup.coverage.radius_mm, true);
        space->check_room(6 * bytes_of(domain.grid.size), "tuning the iterative methods");
        const Level level = setup.level(domain, Subsets(setup.scan, 1), true);
        std::vector<TuningResult> results = space->projector_pair(level.panels.sheets(), progress)->tune(progress);
        if (auto result = space->tune(typical_tv_step(), level.volume_size(), {}, progress)) {
            results.push_back(*result);
        }
        return results;
    });
}

}  // namespace conetrack
