#include "tracking/flow.h"

#include <fmt/format.h>
#include <oneapi/tbb/parallel_invoke.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/limits.h"
#include "core/numbers.h"
#include "kernels/correlation/window_matcher.h"
#include "kernels/cpu/parallel.h"
#include "tracking/texture.h"

namespace conetrack {
namespace {

/// What all pairs of one job share.
struct FlowPlan {
    MatchPlan matching;
    int passes;
    Texture::Band band;
    Image mask;  ///< 0 or 1.
    std::vector<bool> is_masked;

    FlowPlan(const MatchPlan& plan, const FlowOptions& options, double smoothing_px)
        : matching(plan),
          passes(options.passes),
          band{.fine_px = std::max(smoothing_px, 0.1), .coarse_px = std::max(options.window / 10.0, 3 * smoothing_px)},
          mask((options.mask.abs() > 0).cast<float>()),
          is_masked(plan.grid.count()) {
        const WindowGrid& grid = plan.grid;
        for (int index = 0; mask.size() > 0 && index < grid.count(); ++index) {
            is_masked[index] = mask.block(grid.top(index / grid.columns()), grid.left(index % grid.columns()),
                                          grid.window, grid.window)
                                   .mean() < 0.5F;
        }
    }
};

/// Its place is the shift.
Peak peak_of(const PeakScores& scores, int search) {
    Peak peak = refine_narrow_peak(scores, {.columns = 2 * search + 1, .rows = 2 * search + 1});
    peak.place.array() -= search;
    return peak;
}

/// One thread's way from frames to fields.
class PairMeter {
public:
    PairMeter(Device& device, const ProjectionSource& frames, const FlowPlan& plan)
        : frames_(&frames), plan_(&plan), matcher_(device.window_matcher(plan.matching)) {}

    MotionField measure(FramePair pair) {
        load(pair);
        const WindowGrid& grid = plan_->matching.grid;
        const double grain_area = first_.grain_area();
        chance_ = std::sqrt(grain_area) / grid.window;
        MotionField field(grid);
        const std::vector<PeakScores> peaks = matcher_->match(first_.pixels(), second_.pixels());
        // Texture that is uneven across a window skews its peak, even where nothing moves. For fine particles that is
        // far below the error of a single pass.
        skews_.assign(peaks.size(), Vector2::Zero());
        if (plan_->passes > 1 || grain_area > 8) {
            std::ranges::transform(matcher_->match_itself(), skews_.begin(), [](const PeakScores& own) -> Vector2 {
                const Vector2 skew = peak_of(own, MatchPlan::near_search).place;
                return skew.cwiseAbs().maxCoeff() <= 0.5 ? skew : Vector2::Zero();
            });
        }
        add_peaks(peaks, true, field);
        for (int pass = 1; pass < plan_->passes; ++pass) {
            field.smooth();
            add_peaks(matcher_->refine(Deformation(grid, field.u, field.v)), false, field);
        }
        return field;
    }

private:
    void load(FramePair pair) {
        const auto read = [&](Texture& texture, int frame) { texture.read(*frames_, frame, plan_->band, plan_->mask); };
        if (pair.first == std::exchange(second_frame_, pair.second)) {
            std::swap(first_, second_);
            read(second_, pair.second);
        } else {
            tbb::parallel_invoke([&] { read(first_, pair.first); }, [&] { read(second_, pair.second); });
        }
    }

    void add_peaks(const std::vector<PeakScores>& peaks, bool is_first, MotionField& field) const {
        const int search = is_first ? plan_->matching.search : MatchPlan::near_search;
        const auto least_score = [&](double deviations) { return static_cast<float>(std::tanh(deviations * chance_)); };
        // The more shifts there are, the higher the best of them gets by chance.
        const float least = least_score(is_first ? 4.4 : 3.6);
        const MotionField expected = field;
        for (int index = 0; index < std::ssize(peaks); ++index) {
            const Peak peak = peak_of(peaks[index], search);
            field.u(index) += static_cast<float>(peak.place.x() - skews_[index].x());
            field.v(index) += static_cast<float>(peak.place.y() - skews_[index].y());
            field.score(index) = plan_->is_masked[index] ? 0 : std::max(peaks[index].at, 0.0F);
            const VectorStatus found =
                peak.score > least && !peak.on_border ? VectorStatus::tracked : VectorStatus::lost;
            field.status[index] = plan_->is_masked[index] ? VectorStatus::masked : found;
        }
        field.reject_outliers(is_first ? 0.3F : 0.15F, expected);
        field.reject_islands(least_score(8));
        field.fill_gaps();
    }

    const ProjectionSource* frames_;
    const FlowPlan* plan_;
    std::unique_ptr<WindowMatcher> matcher_;
    Texture first_;
    Texture second_;
    std::vector<Vector2> skews_;
    int second_frame_ = -1;
    double chance_ = 0;  ///< The deviation of the scores of unrelated windows.
};

}  // namespace

double measure_flow(Device& device, const ProjectionSource& frames, std::span<const FramePair> pairs,
                    const FlowOptions& options, const FieldObserver& take, const Progress& progress) {
    const PanelSize size = frames.shape().panel;
    const MatchPlan matching{.grid = {.image_columns = size.columns,
                                      .image_rows = size.rows,
                                      .window = options.window,
                                      .step = options.step},
                             .search = options.search};
    matching.validate();
    if (options.mask.size() > 0 && size_of(options.mask) != size) {
        throw SettingError(fmt::format("the mask has {} x {} pixels, and the images {} x {}", options.mask.cols(),
                                       options.mask.rows(), size.columns, size.rows));
    }
    const double meter_bytes = 40.0 * static_cast<double>(size.pixels()) + 200.0 * matching.grid.count();
    check_host_memory(meter_bytes, "a motion field of this size");
    return device.with_threads([&] {
        const double smoothing_px = options.smoothing_px
                                        ? *options.smoothing_px
                                        : suitable_smoothing_px(read_image(frames, pairs.front().first));
        const FlowPlan plan(matching, options, smoothing_px);
        const auto count = static_cast<int>(pairs.size());
        const double fitting = static_cast<double>(device.memory_budget()) / 2 / meter_bytes;
        std::vector<PairMeter> meters;
        for (int left = static_cast<int>(std::clamp<double>(fitting, 1, std::min({device.thread_count(), count, 16})));
             left > 0; --left) {
            meters.emplace_back(device, frames, plan);
        }
        // In a run of pairs, most frames are read once.
        const auto workers = static_cast<int>(meters.size());
        const int at_once = workers * std::clamp(200000 / matching.grid.count(), 1, 16);
        for (int first = 0; first < count; first += at_once) {
            progress.report("Correlating", static_cast<double>(first) / count);
            const int batch = std::min(at_once, count - first);
            std::vector<MotionField> fields(batch, MotionField({1, 1, 1, 1}));
            for_each_index(workers, [&](int worker) {
                for (int k = worker * batch / workers; k < (worker + 1) * batch / workers; ++k) {
                    progress.throw_if_cancelled();
                    fields[k] = meters[worker].measure(pairs[first + k]);
                }
            });
            take(first, fields);
        }
        progress.report("Correlating", 1);
        return smoothing_px;
    });
}

}  // namespace conetrack
