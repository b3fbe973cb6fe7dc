#include "tracking/rotating_detector.h"

#include <fmt/format.h>
#include <oneapi/tbb/parallel_for.h>

#include <Eigen/Cholesky>
#include <algorithm>
#include <cmath>
#include <map>
#include <mutex>
#include <utility>

#include "core/limits.h"

namespace conetrack {
namespace {

constexpr double working_pixel_mm = 1;
constexpr double template_margin_mm = 5;
constexpr double largest_setup_error_mm = 10;
constexpr double fine_px = 0.8;
constexpr double coarse_px = 3;

constexpr int most_candidates = 8;
constexpr double believable_score = 0.38;
constexpr double evidence_per_score = 20;
constexpr double least_scene_match = 0.25;

/// Views this alike share their projections, as on a gantry that stands still or passes twice.
std::array<std::int64_t, 9> likeness(const ViewGeometry& view) {
    constexpr double tolerance_mm = 0.25;
    const Matrix3 points =
        (Matrix3() << view.source_mm, view.first_pixel_mm, view.pixel_mm(Vector2(500, 500))).finished();
    std::array<std::int64_t, 9> key{};
    std::ranges::transform(points.reshaped(), key.begin(),
                           [](double value) { return std::llround(value / tolerance_mm); });
    return key;
}

Eigen::Matrix<double, 2, 3> pixels_from_mm(const ViewGeometry& view, const Vector3& point_mm) {
    Eigen::Matrix<double, 2, 3> slopes;
    for (int axis = 0; axis < 3; ++axis) {
        slopes.col(axis) =
            view.project(point_mm + Vector3::Unit(axis) / 2) - view.project(point_mm - Vector3::Unit(axis) / 2);
    }
    return slopes;
}

/// intensity = primary * exp(-line integral) + scatter, fitted to a frame.
struct Exposure {
    float primary;
    float scatter;

    Exposure(const Image& intensities, const Image& line_integrals) {
        const Image transmission = (-line_integrals).exp();
        const Image varying = transmission - transmission.mean();
        const float slope =
            (varying * (intensities - intensities.mean())).sum() / std::max(varying.square().sum(), 1e-30F);
        const float level = std::max(intensities.mean(), 1e-30F);
        scatter = std::clamp(level - slope * transmission.mean(), 0.0F, 0.8F * level);
        primary = (level - scatter) / std::max(transmission.mean(), 1e-30F);
    }

    [[nodiscard]] Image attenuation(const Image& line_integrals) const {
        return attenuation_of(primary * (-line_integrals).exp() + scatter);
    }
};

}  // namespace

double RotatingDetector::reach_mm(const RotatingOptions& options) {
    return template_margin_mm + options.search_mm + largest_setup_error_mm;
}

RotatingDetector::RotatingDetector(Device& device, const PlanningLayers& layers, ScanGeometry geometry,
                                   const RotatingOptions& options, const Progress& progress)
    : device_(&device), geometry_(std::move(geometry)), options_(options), centroid_mm_(layers.centroid_mm) {
    geometry_.validate();
    if (std::ranges::none_of(geometry_.views, [&](const ViewGeometry& view) {
            return contains(geometry_.panel, view.project(centroid_mm_));
        })) {
        throw SettingError("the planned target falls outside every frame; check the isocentre and the geometry");
    }
    const auto slopes = pixels_from_mm(geometry_.views.front(), Vector3::Zero());
    const double frame_pixel_mm = 1 / slopes.rowwise().norm().maxCoeff();
    bin_ = std::max(1, static_cast<int>(std::lround(working_pixel_mm / frame_pixel_mm)));
    const auto pixels = [&](double length_mm) {
        return static_cast<int>(std::ceil(length_mm / (bin_ * frame_pixel_mm)));
    };
    reach_ = pixels(options.search_mm) + 1;
    margin_ = pixels(largest_setup_error_mm);
    const int across = 2 * pixels(layers.half_extent_mm.x() + template_margin_mm) + 1;
    const int along = 2 * pixels(layers.half_extent_mm.z() + template_margin_mm) + 1;
    template_ = std::abs(slopes(1, 2)) >= std::abs(slopes(0, 2)) ? PanelSize{.columns = across, .rows = along}
                                                                 : PanelSize{.columns = along, .rows = across};

    std::map<std::array<std::int64_t, 9>, std::shared_ptr<Projection>> known;
    std::vector<std::pair<const ViewGeometry*, Projection*>> distinct;
    for (const ViewGeometry& view : geometry_.views) {
        auto& projection = known[likeness(view)];
        if (!projection) {
            projection = std::make_shared<Projection>();
            distinct.emplace_back(&view, projection.get());
        }
        projections_.push_back(projection);
    }
    const double side = std::max(across, along) + 2.0 * (reach_ + margin_);
    check_host_memory(2 * sizeof(float) * side * side * static_cast<double>(distinct.size()),
                      "projecting the plan for every view");
    const auto still = device.projector(layers.still);
    const auto moving = device.projector(layers.moving);
    std::mutex reporting;
    double done = 0;
    device.with_threads([&] {
        tbb::parallel_for(std::size_t{0}, distinct.size(), [&](std::size_t index) {
            *distinct[index].second = project(*still, *moving, *distinct[index].first);
            const std::scoped_lock lock(reporting);
            progress.report("Projecting the plan", ++done / static_cast<double>(distinct.size()));
        });
    });
}

RotatingDetector::Projection RotatingDetector::project(const Projector& still, const Projector& moving,
                                                       const ViewGeometry& view) const {
    const Vector2 centroid_px = view.project(centroid_mm_);
    const Region region = Region::around(
        centroid_px, bin_, {.columns = template_.columns + 2 * reach_, .rows = template_.rows + 2 * reach_});
    const ViewGeometry binned{.source_mm = view.source_mm,
                              .first_pixel_mm = view.pixel_mm(region.frame_px(Vector2::Constant(-margin_))),
                              .column_step_mm = bin_ * view.column_step_mm,
                              .row_step_mm = bin_ * view.row_step_mm};
    const PanelSize size{.columns = region.size.columns + 2 * margin_, .rows = region.size.rows + 2 * margin_};
    return {.region = region,
            .centroid_px = centroid_px,
            .shift_from_mm = pixels_from_mm(view, centroid_mm_) / bin_,
            .still = still.project(binned, size),
            .moving = moving.project(binned, size)};
}

std::optional<RotatingDetector::Seen> RotatingDetector::cut(const Projection& projection, const Image& frame) const {
    const Region& region = projection.region;
    const Eigen::Array2d corner = region.corner_px.cast<double>();
    const Eigen::Array2d whole(region.size.columns, region.size.rows);
    const Eigen::Array2i first = (-corner / bin_).ceil().max(0).cast<int>();
    const Eigen::Array2i end =
        ((Eigen::Array2d(frame.cols(), frame.rows()) - corner) / bin_).floor().min(whole).cast<int>();
    if (end.x() - first.x() < template_.columns / 2 || end.y() - first.y() < template_.rows / 2) {
        return std::nullopt;
    }
    const Region inside{.corner_px = region.corner_px + bin_ * first.matrix(),
                        .bin = bin_,
                        .size = {.columns = end.x() - first.x(), .rows = end.y() - first.y()}};
    const Image pixels = inside.cut_from(frame);
    return Seen{.corner = first,
                .intensities = options_.intensities ? pixels : Image((pixels.minCoeff() - pixels).exp())};
}

Vector3 RotatingDetector::setup_error_mm() const {
    return setup_information_.ldlt().solve(setup_moment_);
}

/// Registers the still layer to the frame, and adds that to a least-squares fit of one shift in 3D.
void RotatingDetector::observe_setup(const Projection& projection, const Seen& seen) {
    const auto [columns, rows] = size_of(seen.intensities);
    const Image pattern = band_passed(attenuation_of(seen.intensities), fine_px, coarse_px);
    if (!TemplateSet::has_contrast(pattern)) {
        return;
    }
    const Image window =
        band_passed(projection.still.block(seen.corner.y(), seen.corner.x(), rows + 2 * margin_, columns + 2 * margin_),
                    fine_px, coarse_px);
    const auto peak =
        highest_peak(device_->correlator(TemplateSet({pattern}), size_of(window))->scores(window).front());
    if (!peak || peak->on_border || peak->score < least_scene_match) {
        return;
    }
    const Vector2 shift = Vector2::Constant(margin_) - peak->place;
    // Once the fit is firm, a frame far from it has more likely matched the diaphragm or the wrong rib.
    const auto& slopes = projection.shift_from_mm;
    const double doubt = 1 + (slopes * setup_information_.ldlt().solve(slopes.transpose())).trace();
    const double weight = peak->score * peak->score / (1 + (shift - slopes * setup_error_mm()).squaredNorm() / doubt);
    setup_information_ += weight * slopes.transpose() * slopes;
    setup_moment_ += weight * slopes.transpose() * shift;
}

void RotatingDetector::study(const ProjectionSource& frames, const Progress& progress) {
    // In golden-ratio order, so that the first few already see the patient from all sides.
    constexpr int samples = 120;
    for (int k = 0; k < samples; ++k) {
        progress.report("Registering", static_cast<double>(k) / samples);
        const auto index = static_cast<int>(std::fmod(k * 0.6180339887, 1) * geometry_.view_count());
        if (const auto seen = cut(*projections_[index], read_image(frames, index))) {
            observe_setup(*projections_[index], *seen);
        }
    }
    studied_ = true;
}

std::vector<Candidate> RotatingDetector::detect(int index, const Image& frame) {
    if (index >= geometry_.view_count() || size_of(frame) != geometry_.panel) {
        throw GeometryError(fmt::format("frame {} is not one of the geometry's {} views of {} x {} pixels", index,
                                        geometry_.view_count(), geometry_.panel.columns, geometry_.panel.rows));
    }
    const Projection& projection = *projections_[index];
    const auto seen = cut(projection, frame);
    const Image pattern = band_passed(projection.moving, fine_px, coarse_px)
                              .block(margin_ + reach_, margin_ + reach_, template_.rows, template_.columns);
    if (!seen || !TemplateSet::has_contrast(pattern)) {
        return {};
    }
    if (!studied_) {
        observe_setup(projection, *seen);
    }
    const Vector2 corner = seen->corner.cast<double>() + Vector2::Constant(margin_);
    const auto placed = [&](const Image& layer, const Vector2& shift) {
        return sampled_block(layer, corner - shift, size_of(seen->intensities));
    };
    const Vector2 setup_shift = projection.shift_from_mm * setup_error_mm();
    const Image still = placed(projection.still, setup_shift);
    const Exposure exposure(seen->intensities, still + placed(projection.moving, setup_shift));
    const Image observed = attenuation_of(seen->intensities);
    const Image left_over = extended_block(observed - exposure.attenuation(still), -seen->corner.x(), -seen->corner.y(),
                                           projection.region.size);

    const auto correlator = device_->correlator(TemplateSet({pattern}), projection.region.size);
    std::vector<Candidate> found;
    for (const Peak& peak :
         highest_peaks(correlator->scores(band_passed(left_over, fine_px, coarse_px)).front(), most_candidates)) {
        const Vector2 offset = peak.place - Vector2::Constant(reach_);
        // Taking the still layer from a frame that does not hold it leaves a pattern that can look like the target.
        if (found.empty()) {
            const Image expected = exposure.attenuation(still + placed(projection.moving, offset));
            if (correlation(band_passed(observed, fine_px, coarse_px), band_passed(expected, fine_px, coarse_px)) <
                least_scene_match) {
                return {};
            }
        }
        if (const Vector2 px = projection.centroid_px + bin_ * offset; contains(geometry_.panel, px)) {
            found.push_back({.px = px,
                             .offset = offset,
                             .score = peak.score,
                             .evidence = evidence_per_score * (peak.score - believable_score)});
        }
    }
    return found;
}

}  // namespace conetrack
