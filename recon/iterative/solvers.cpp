#include "recon/iterative/solvers.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/numbers.h"

namespace conetrack {
namespace {

/// Counts passes, and tells when to stop.
class Passes {
public:
    Passes(const Problem& problem, const Schedule& schedule, int most)
        : schedule_(&schedule),
          limit_(schedule.iterations > 0 ? schedule.iterations : most),
          data_norm_(problem.space->apply(WeightedNorm(), problem.data, problem.weights)) {}

    void report(double share_of_pass) const { schedule_->report((done_ + share_of_pass) / limit_); }

    /// Returns whether another pass is due.
    bool finish(double squared_residual, bool has_settled) {
        schedule_->passed(data_norm_ > 0 ? std::sqrt(squared_residual / data_norm_) : 0);
        last_squared_residual_ = squared_residual;
        return ++done_ < limit_ && (schedule_->iterations > 0 || !has_settled);
    }

    /// Without regularisation, passes that hardly lower the residual only fit the noise.
    bool finish(double squared_residual) {
        constexpr double least_gain = 0.05;
        return finish(squared_residual,
                      std::sqrt(squared_residual) >= (1 - least_gain) * std::sqrt(last_squared_residual_));
    }

private:
    const Schedule* schedule_;
    int limit_;
    double data_norm_;
    int done_ = 0;
    double last_squared_residual_ = std::numeric_limits<double>::infinity();
};

/// The data's term, subset by subset.
class SubsetTerms {
public:
    explicit SubsetTerms(const Problem& problem) : problem_(&problem) {
        FieldSize size = problem.data.size();
        size[2] = 0;
        for (int subset = 0; subset < count(); ++subset) {
            size[2] = std::max(size[2], part(problem.data, subset).size()[2]);
        }
        projections_ = problem.space->allocate(size);
    }

    [[nodiscard]] int count() const { return static_cast<int>(problem_->subset_starts.size()) - 1; }

    [[nodiscard]] Field part(const Field& views, int subset) const {
        const auto starts = problem_->subset_starts;
        return views.slices(starts[subset], starts[subset + 1] - starts[subset]);
    }

    /// The result holds until the next call.
    [[nodiscard]] Field project(const Field& volume, int subset) const {
        Field views = projections_.slices(0, part(problem_->data, subset).size()[2]);
        problem_->pair->forward(volume, problem_->subset_starts[subset], views);
        return views;
    }

    /// Returns the subset's weighted squared residual.
    [[nodiscard]] double find_gradient(const Field& volume, int subset, const Field& gradient) const {
        const Field views = project(volume, subset);
        const double residual = problem_->space->apply(WeighResidual(), views, part(problem_->data, subset),
                                                       part(problem_->weights, subset));
        problem_->pair->adjoint(views, problem_->subset_starts[subset], gradient);
        return residual;
    }

    /// For each voxel, a bound on every subset's second derivative while only the voxels that are 1 in `moving` move.
    /// The largest keeps steps safe where subsets see a voxel unequally, as with an offset panel. With `normalise`,
    /// each ray's weight is first divided by its length among those voxels.
    [[nodiscard]] Field curvature(const Field& moving, const Field& scratch, bool normalise,
                                  const std::function<void()>& check) const {
        Workspace& space = *problem_->space;
        Field bound = space.allocate(moving.size());
        for (int subset = 0; subset < count(); ++subset) {
            check();
            const Field lengths = project(moving, subset);
            const Field weights = part(problem_->weights, subset);
            if (normalise) {
                space.apply(Quotient{.least_divisor = 1}, weights, weights, lengths);
            }
            space.apply(Product(), lengths, lengths, weights);
            problem_->pair->adjoint(lengths, problem_->subset_starts[subset], scratch);
            space.apply(Larger(), bound, scratch, bound);
        }
        return bound;
    }

private:
    const Problem* problem_;
    Field projections_;
};

/// A subset corrects the detail along its own views by one over their number, and momentum repeats that step until
/// the subset comes round again. Repeats past the number of views overshoot, so that bounds the momentum's reach.
class Momentum {
public:
    Momentum(int views, int subsets) {
        constexpr double longest_steps = 50;
        const double safe_steps = 0.75 * views / subsets;
        reach_steps_ = subsets <= safe_steps ? longest_steps : std::clamp(safe_steps, 1.0, longest_steps);
    }

    float next() {
        ++steps_;
        return static_cast<float>(std::min((steps_ - 1) / (steps_ + 2), 1 - 1 / reach_steps_));
    }

    /// Starts afresh, and more gently, if the estimate has run off.
    void finish_pass(double squared_residual) {
        if (squared_residual > 2 * least_squared_residual_) {
            steps_ = 0;
            reach_steps_ = std::max(reach_steps_ / 2, 1.0);
            least_squared_residual_ = squared_residual;
        }
        least_squared_residual_ = std::min(least_squared_residual_, squared_residual);
    }

private:
    double reach_steps_;
    double steps_ = 0;
    double least_squared_residual_ = std::numeric_limits<double>::infinity();
};

SpaceTimeDescent descent_for(const TotalVariation& variation, int subsets, double curvature, float lowest) {
    const Eigen::Vector3f gains = (variation.spacing.minCoeff() / variation.spacing.array()).square().cast<float>();
    // With this smoothing, a variation has half the data's curvature, so it costs little in step size.
    const auto smoothing = [&](double strength) {
        return static_cast<float>(std::max(8 * strength / subsets / std::max(curvature, 1e-30), 1e-15));
    };
    return {.in_space = {.strength = static_cast<float>(variation.strength / subsets),
                         .smoothing = smoothing(gains.sum() * variation.strength),
                         .gain_x = gains.x(),
                         .gain_y = gains.y(),
                         .gain_z = gains.z(),
                         .momentum = 0,
                         .lowest = lowest},
            .strength = static_cast<float>(variation.time_strength / subsets),
            .smoothing = smoothing(variation.time_strength)};
}

template <class... Stencil>
void prepare(const Problem& problem) {
    problem.space->prepare(std::array{AnyStencil(Stencil())...}, problem.volume.size());
}

}  // namespace

void solve_cgls(const Problem& problem, const Schedule& schedule) {
    prepare<Combination, Product, SquaredNorm, WeightedNorm>(problem);
    Workspace& space = *problem.space;
    Passes passes(problem, schedule, 20);
    const Field gradient = space.allocate(problem.volume.size());
    const Field direction = space.allocate(problem.volume.size());
    const Field views = space.allocate(problem.data.size());
    const Field& excess = problem.data;
    problem.pair->forward(problem.volume, 0, views);
    space.apply(Combination{1, -1}, excess, views, problem.data);
    double last_squared_gradient = 0;
    const auto ratio = [](double dividend, double divisor) {
        return static_cast<float>(divisor > 0 ? dividend / divisor : 0);
    };
    do {
        passes.report(0);
        space.apply(Product(), views, excess, problem.weights);
        problem.pair->adjoint(views, 0, gradient);
        const double squared_gradient = space.apply(SquaredNorm(), gradient);
        space.apply(Combination{1, ratio(squared_gradient, last_squared_gradient)}, direction, gradient, direction);
        last_squared_gradient = squared_gradient;
        passes.report(0.5);
        problem.pair->forward(direction, 0, views);
        const Combination step{1, -ratio(squared_gradient, space.apply(WeightedNorm(), views, problem.weights))};
        space.apply(step, problem.volume, problem.volume, direction);
        space.apply(step, excess, excess, views);
    } while (passes.finish(space.apply(WeightedNorm(), excess, problem.weights)));
}

void solve_os_sart(const Problem& problem, const Schedule& schedule) {
    prepare<IsZero, Quotient, Product, Larger, WeightedNorm, WeighResidual, Descent>(problem);
    Workspace& space = *problem.space;
    const SubsetTerms terms(problem);
    const Field gradient = space.allocate(problem.volume.size());
    const Field curvature = [&] {
        const Field all = space.allocate(problem.volume.size());
        space.apply(IsZero(), all, all);
        return terms.curvature(all, gradient, true, [&] { schedule.report(0); });
    }();
    Passes passes(problem, schedule, terms.count() == 1 ? 100 : 20);
    for (bool goes_on = true; goes_on;) {
        double residual = 0;
        for (int subset = 0; subset < terms.count(); ++subset) {
            passes.report(static_cast<double>(subset) / terms.count());
            residual += terms.find_gradient(problem.volume, subset, gradient);
            space.apply(Descent{problem.lowest}, problem.volume, gradient, curvature);
        }
        goes_on = passes.finish(residual);
    }
}

void solve_tv(const Problem& problem, const TotalVariation& variation, const Schedule& schedule) {
    prepare<Product, Larger, IsZero, SquaredNorm, WeightedNorm, WeighResidual, Change, TvDescent>(problem);
    Workspace& space = *problem.space;
    const FieldSize size = problem.volume.size();
    const SubsetTerms terms(problem);
    Field gradient = space.allocate(size);
    const Field ahead = space.allocate(size);
    space.apply(IsZero(), ahead, ahead);
    const Field curvature = terms.curvature(ahead, gradient, false, [&] { schedule.report(0); });
    space.apply(IsZero(), ahead, curvature);
    const double moving = std::max(static_cast<double>(ahead.count()) - space.apply(SquaredNorm(), ahead), 1.0);
    const double typical_curvature = std::sqrt(space.apply(SquaredNorm(), curvature) / moving);
    if (problem.unseen.count() > 0) {
        // Those that are empty stay so. The variation would spread the others into them, which darkens the rest.
        space.apply(IsZero(), ahead, problem.volume);
        space.apply(Product(), ahead, ahead, problem.unseen);
        space.apply(Product(), ahead, ahead, curvature);
        space.apply(Combination{1, -1}, curvature, curvature, ahead);
    }
    const std::vector<Field>& volumes = problem.phases;
    const auto phases = static_cast<int>(volumes.size());
    const int subsets = terms.count() / phases;
    std::vector<Field> aheads;
    std::vector<Field> befores;
    for (const Field& volume : volumes) {
        space.copy(volume, aheads.emplace_back(aheads.empty() ? ahead : space.allocate(size)));
        space.copy(volume, befores.emplace_back(space.allocate(size)));
    }
    const auto neighbour = [&](int phase) -> const Field& {
        return aheads[variation.is_cyclic ? (phase + phases) % phases : std::clamp(phase, 0, phases - 1)];
    };

    SpaceTimeDescent step = descent_for(variation, subsets, typical_curvature, problem.lowest);
    // Edges are too few to show in the mean change, and take about this many steps to sharpen.
    constexpr int least_steps = 150;
    Passes passes(problem, schedule, divide_up(phases > 1 ? least_steps : 400, subsets));
    Momentum momentum(problem.subset_starts.back() / phases, subsets);
    int steps = 0;
    for (bool goes_on = true; goes_on;) {
        double residual = 0;
        for (int subset = 0; subset < terms.count(); ++subset) {
            passes.report(static_cast<double>(subset) / terms.count());
            const int phase = subset % phases;
            residual += terms.find_gradient(aheads[phase], subset, gradient);
            step.in_space.momentum = phase == 0 ? momentum.next() : step.in_space.momentum;
            if (phases == 1) {
                space.apply(step.in_space, gradient, aheads[phase], volumes[phase], gradient, curvature);
            } else {
                space.apply(step, gradient, aheads[phase], volumes[phase], gradient, curvature, neighbour(phase - 1),
                            neighbour(phase + 1));
            }
            std::swap(aheads[phase], gradient);
        }
        double change = 0;
        for (int phase = 0; phase < phases; ++phase) {
            change += space.apply(Change(), volumes[phase], befores[phase]) / moving / phases;
        }
        momentum.finish_pass(residual);
        steps += subsets;
        goes_on = passes.finish(residual, steps >= least_steps && std::sqrt(change) <= variation.settled * subsets);
    }
}

// Dual averaging: the level takes every step in full, and the voxel is the level cut to its bounds.
void fill_unseen(const Problem& problem, const Field& level, float densest, const Progress& progress) {
    prepare<Product, Larger, WeighResidual, Filling>(problem);
    Workspace& space = *problem.space;
    const SubsetTerms terms(problem);
    const Field gradient = space.allocate(problem.volume.size());
    const Field curvature = terms.curvature(problem.unseen, gradient, false, [&] { progress.throw_if_cancelled(); });
    space.apply(Product(), curvature, curvature, problem.unseen);
    constexpr int steps = 30;
    space.apply(Filling{.gain = 0, .densest = densest}, problem.volume, level, gradient, curvature);
    for (int step = 0; step < steps; ++step) {
        progress.report("Estimating the surroundings", static_cast<double>(step) / steps);
        static_cast<void>(terms.find_gradient(problem.volume, step % terms.count(), gradient));
        space.apply(Filling{.gain = 1.5F, .densest = densest}, problem.volume, level, gradient, curvature);
    }
}

AnyStencil typical_tv_step() {
    return AnyStencil(TvDescent{
        .strength = 0.1F, .smoothing = 0.1F, .gain_x = 1, .gain_y = 1, .gain_z = 1, .momentum = 0.5F, .lowest = 0});
}

}  // namespace conetrack
