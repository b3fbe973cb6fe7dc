#include "tracking/rotating_detector.h"

#include <fmt/format.h>

#include <Eigen/Cholesky>
#include <algorithm>
#include <cmath>

#include "kernels/cpu/parallel.h"

namespace conetrack {
namespace {

constexpr int most_candidates = 8;
constexpr double believable_score = 0.38;
constexpr double evidence_per_score = 20;
constexpr double least_scene_match = 0.25;

/// intensity = primary * exp(-line integral) + scatter, fitted to a frame.
struct Exposure {
    float primary;
    float scatter;

    Exposure(const Image& intensities, const Image& line_integrals) {
        const Image transmission = transmission_of(line_integrals);
        const auto varying = transmission - transmission.mean();
        const float slope =
            (varying * (intensities - intensities.mean())).sum() / std::max(varying.square().sum(), 1e-30F);
        const float level = std::max(intensities.mean(), 1e-30F);
        scatter = std::clamp(level - slope * transmission.mean(), 0.0F, 0.8F * level);
        primary = (level - scatter) / std::max(transmission.mean(), 1e-30F);
    }

    [[nodiscard]] Image attenuation(const Image& line_integrals) const {
        return attenuation_of(primary * transmission_of(line_integrals) + scatter);
    }
};

}  // namespace

RotatingDetector::RotatingDetector(Device& device, const PlanningLayers& layers, const ScanGeometry& geometry,
                                   const RotatingOptions& options, const Progress& progress)
    : device_(&device),
      frame_(geometry.panel),
      intensities_(options.intensities),
      views_(device, layers, geometry, options.search_mm, progress) {}

void RotatingDetector::open_lanes(int count) {
    lanes_.resize(count);
    for (Lane& lane : lanes_) {
        lane.setup = device_->correlator({.window = views_.layer_size(), .pattern = views_.region_size()},
                                         CorrelationForm::fastest);
        lane.target = device_->correlator({.window = views_.region_size(), .pattern = views_.target_size()},
                                          CorrelationForm::fastest);
    }
}

void RotatingDetector::spread(int count, const std::function<void(int, Lane&)>& work) {
    const int lanes = std::min(count, static_cast<int>(lanes_.size()));
    for_each_index(lanes, [&](int lane) {
        for (int index = lane; index < count; index += lanes) {
            work(index, lanes_[lane]);
        }
    });
}

std::optional<RotatingDetector::Seen> RotatingDetector::cut(int index, const Image& frame) const {
    if (index >= views_.count() || size_of(frame) != frame_) {
        throw GeometryError(fmt::format("frame {} is not one of the geometry's {} views of {} x {} pixels", index,
                                        views_.count(), frame_.columns, frame_.rows));
    }
    const Region& region = views_.at(index).region;
    const Eigen::Array2d corner = region.corner_px.cast<double>();
    const Eigen::Array2d whole(region.size.columns, region.size.rows);
    const Eigen::Array2i first = (-corner / region.bin).ceil().max(0).cast<int>();
    const Eigen::Array2i end =
        ((Eigen::Array2d(frame.cols(), frame.rows()) - corner) / region.bin).floor().min(whole).cast<int>();
    const PanelSize size{.columns = end.x() - first.x(), .rows = end.y() - first.y()};
    if (size.columns < views_.target_size().columns / 2 || size.rows < views_.target_size().rows / 2) {
        return std::nullopt;
    }
    const Region inside{.corner_px = region.corner_px + region.bin * first.matrix(), .bin = region.bin, .size = size};
    Seen seen{.view = &views_.at(index), .corner = first, .intensities = inside.cut_from(frame)};
    if (!intensities_) {
        seen.intensities = transmission_of(seen.intensities - seen.intensities.minCoeff());
    }
    seen.attenuation = attenuation_of(seen.intensities);
    seen.detail = PlannedViews::detail_of(seen.attenuation);
    return seen;
}

Vector3 RotatingDetector::setup_error_mm() const {
    return setup_information_.ldlt().solve(setup_moment_);
}

std::optional<Peak> RotatingDetector::register_still(const Seen& seen, Correlator& correlator) {
    if (!TemplateSet::has_contrast(seen.detail)) {
        return std::nullopt;
    }
    const PanelSize size = seen.view->region.size;
    Image mask = Image::Zero(size.rows, size.columns);
    mask.block(seen.corner.y(), seen.corner.x(), seen.detail.rows(), seen.detail.cols()) = 1;
    correlator.set_templates(
        TemplateSet({extended_block(seen.detail, -seen.corner.x(), -seen.corner.y(), size)}, mask));
    return correlator.peaks({&seen.view->still_detail, 1}).front();
}

/// Adds to a least-squares fit of one shift in 3D.
void RotatingDetector::observe_setup(const PlannedView& view, const std::optional<Peak>& peak) {
    if (!peak || peak->on_border || peak->score < least_scene_match) {
        return;
    }
    const Vector2 shift = Vector2::Constant(views_.margin()) - peak->place;
    // Once the fit is firm, a frame far from it has more likely matched the diaphragm or the wrong rib.
    const auto& slopes = view.shift_from_mm;
    const double doubt = 1 + (slopes * setup_information_.ldlt().solve(slopes.transpose())).trace();
    const double weight = peak->score * peak->score / (1 + (shift - slopes * setup_error_mm()).squaredNorm() / doubt);
    setup_information_ += weight * slopes.transpose() * slopes;
    setup_moment_ += weight * slopes.transpose() * shift;
}

void RotatingDetector::study(const ProjectionSource& frames, const Progress& progress) {
    open_lanes(tbb::this_task_arena::max_concurrency());
    // In golden-ratio order, so that the first few already see the patient from all sides.
    constexpr int samples = 120;
    const auto frame_of = [&](int k) { return static_cast<int>(std::fmod(k * 0.6180339887, 1) * views_.count()); };
    progress.report("Registering", 0);
    std::vector<std::optional<Peak>> peaks(samples);
    spread(samples, [&](int k, Lane& lane) {
        progress.throw_if_cancelled();
        if (const auto seen = cut(frame_of(k), read_image(frames, frame_of(k)))) {
            peaks[k] = register_still(*seen, *lane.setup);
        }
    });
    for (int k = 0; k < samples; ++k) {
        observe_setup(views_.at(frame_of(k)), peaks[k]);
    }
}

void RotatingDetector::start_live() {
    open_lanes(1);
    live_ = true;
}

std::vector<Candidate> RotatingDetector::candidates(const Seen& seen, const Vector3& setup_mm,
                                                    Correlator& correlator) const {
    const PlannedView& view = *seen.view;
    if (!view.target) {
        return {};
    }
    const Vector2 corner = seen.corner.cast<double>() + Vector2::Constant(views_.margin());
    const auto placed = [&](const Image& layer, const Vector2& shift) {
        return sampled_block(layer, corner - shift, size_of(seen.intensities));
    };
    const Vector2 setup_shift = view.shift_from_mm * setup_mm;
    const Image still = placed(view.still, setup_shift);
    const Exposure exposure(seen.intensities, still + placed(view.moving, setup_shift));
    const Image left_over = PlannedViews::detail_of(extended_block(
        seen.attenuation - exposure.attenuation(still), -seen.corner.x(), -seen.corner.y(), view.region.size));

    std::vector<Peak> peaks;
    correlator.set_templates(*view.target);
    correlator.scores({&left_over, 1},
                      [&](int, std::span<const Image> maps) { peaks = highest_peaks(maps[0], most_candidates); });
    std::vector<Candidate> found;
    for (const Peak& peak : peaks) {
        const Vector2 offset = peak.place - Vector2::Constant(views_.reach());
        // Taking the still layer from a frame that does not hold it leaves a pattern that can look like the target.
        if (found.empty()) {
            const Image expected = exposure.attenuation(still + placed(view.moving, offset));
            if (correlation(seen.detail, PlannedViews::detail_of(expected)) < least_scene_match) {
                return {};
            }
        }
        if (const Vector2 px = view.centroid_px + view.region.bin * offset; contains(frame_, px)) {
            found.push_back({.px = px,
                             .offset = offset,
                             .score = peak.score,
                             .evidence = evidence_per_score * (peak.score - believable_score)});
        }
    }
    return found;
}

RotatingDetector::~RotatingDetector() noexcept {
    try {
        registering_.wait();
    } catch (...) {  // NOLINT(bugprone-empty-catch): no frame is left to use its result.
    }
}

// The set-up error changes slowly, so each frame's registration runs beside its search and counts from the next frame.
std::vector<Candidate> RotatingDetector::detect_live(int index, const Image& frame) {
    constexpr int settling_frames = 4;
    registering_.wait();
    registered_ = cut(index, frame);
    if (!registered_) {
        return {};
    }
    const Seen& seen = *registered_;
    if (index < settling_frames) {
        observe_setup(*seen.view, register_still(seen, *lanes_.front().setup));
    }
    const Vector3 setup_mm = setup_error_mm();
    if (index >= settling_frames) {
        registering_.run([this, &seen] { observe_setup(*seen.view, register_still(seen, *lanes_.front().setup)); });
    }
    return candidates(seen, setup_mm, *lanes_.front().target);
}

Findings RotatingDetector::detect(int first_index, std::span<const Image> frames) {
    if (live_) {
        return {detect_live(first_index, frames.front())};
    }
    Findings findings(frames.size());
    spread(static_cast<int>(frames.size()), [&](int k, Lane& lane) {
        if (const auto seen = cut(first_index + k, frames[k])) {
            findings[k] = candidates(*seen, setup_error_mm(), *lane.target);
        }
    });
    return findings;
}

}  // namespace conetrack
