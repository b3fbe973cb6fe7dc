#include "workflows/track_report.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <limits>
#include <numeric>

#include "datasets/grey_png.h"
#include "datasets/number_table.h"
#include "tracking/image_ops.h"
#include "tracking/statistics.h"
#include "workflows/html.h"

namespace conetrack {
namespace {

constexpr double unknown = std::numeric_limits<double>::quiet_NaN();

std::string percent(double share) {
    return fmt::format("{:.1f}%", 100 * share);
}

/// One target's track, in the best units that are known.
class TargetReport {
public:
    TargetReport(const TrackResult& result, const TargetTrack& track)
        : result_(&result),
          track_(&track),
          times_(result.times_s),
          per_px_(result.scale ? result.scale->mm_per_px : Vector2::Ones()),
          unit_(result.scale ? fmt::format("mm at the {}", result.scale->plane()) : "px"),
          time_unit_(times_.empty() ? "frames" : "s") {
        if (times_.empty()) {
            times_.resize(track.points.size());
            std::iota(times_.begin(), times_.end(), 0);
        }
    }

    [[nodiscard]] Facts summary() const {
        std::vector<double> times;
        std::vector<Vector2> offsets;
        for (std::size_t frame = 0; frame < times_.size(); ++frame) {
            if (track_->points[frame].px) {
                times.push_back(times_[frame]);
                offsets.push_back(offset(frame));
            }
        }
        const auto count = static_cast<double>(times_.size());
        Facts rows{{"Tracked", fmt::format("{} of {} frames ({})", times.size(), times_.size(),
                                           percent(static_cast<double>(times.size()) / count))}};
        if (!times.empty()) {
            const Breathing breathing(times, offsets);
            const bool timed = !result_->times_s.empty();
            rows.emplace_back("Amplitude, 5th to 95th percentile",
                              fmt::format("{:.1f} {}", breathing.amplitude, unit_));
            rows.emplace_back("Period", breathing.period ? fmt::format("{:.2f} {}", *breathing.period, time_unit_)
                                                         : "no whole breath was seen");
            const double drift = breathing.drift.value_or(0) * (timed ? 60 : 100);
            const char* const span = timed ? "minute" : "100 frames";
            rows.emplace_back("Drift", breathing.drift ? fmt::format("{:.2f} {}, each {}", drift, unit_, span)
                                                       : "needs two whole breaths");
        }
        if (!track_->beam_on.empty()) {
            rows.emplace_back("Gating duty cycle",
                              percent(static_cast<double>(std::ranges::count(track_->beam_on, true)) / count));
        }
        return rows;
    }

    [[nodiscard]] std::string charts() const {
        std::vector<html::Line> planar{{"x (right)", {}}, {"y (down)", {}}};
        std::vector<html::Line> spatial{{"left", {}}, {"superior", {}}, {"anterior", {}}};
        std::vector<html::Line> quality{{"score", {}}, {"confidence", {}}};
        const auto append = [](std::vector<html::Line>& lines, const Eigen::VectorXd& values) {
            for (Eigen::Index index = 0; index < values.size(); ++index) {
                lines[index].values.push_back(values[index]);
            }
        };
        std::vector<bool> lost;
        for (std::size_t frame = 0; frame < times_.size(); ++frame) {
            const TrackPoint& point = track_->points[frame];
            append(planar, offset(frame));
            append(spatial, position(frame));
            append(quality, Vector2(point.score, point.confidence));
            lost.push_back(!point.px);
        }
        return html::chart(times_, time_unit_, planar,
                           fmt::format("Motion in the image, {}; lost frames are shaded", unit_), lost) +
               html::chart(times_, time_unit_, spatial, "Position from the isocentre, mm", lost) +
               html::chart(times_, time_unit_, quality, "Match", lost);
    }

    [[nodiscard]] std::string overlays(const ProjectionSource& frames) const {
        const std::size_t count = std::min<std::size_t>(12, times_.size());
        const auto [columns, rows] = frames.shape().panel;
        const double side_px = std::min({4 * track_->size_px.maxCoeff(), 1.0 * columns, 1.0 * rows});
        const int bin = static_cast<int>(side_px / 256) + 1;
        const int side = std::max(static_cast<int>(side_px) / bin, 1);
        std::string text;
        for (std::size_t k = 0; k < count; ++k) {
            const std::size_t frame = k * (times_.size() - 1) / std::max<std::size_t>(count - 1, 1);
            const Region region = Region::around(track_->expected_px[frame], bin, {.columns = side, .rows = side});
            const auto& px = track_->points[frame].px;
            text +=
                fmt::format(R"(<figure><svg viewBox="0 0 {0} {0}"><image width="{0}" height="{0}" xlink:href="{1}"/>)",
                            side * bin, grey_png_address(region.cut_from(read_image(frames, static_cast<int>(frame)))));
            if (px) {
                const Vector2 corner = *px - region.corner_px.cast<double>() + (Vector2::Ones() - track_->size_px) / 2;
                text += fmt::format(
                    R"(<rect x="{:.1f}" y="{:.1f}" width="{:.1f}" height="{:.1f}" fill="none" stroke="#fc0" vector-effect="non-scaling-stroke"/>)",
                    corner.x(), corner.y(), track_->size_px.x(), track_->size_px.y());
            }
            text += fmt::format("</svg><figcaption>Frame {}: {}</figcaption></figure>", frame, px ? "tracked" : "lost");
        }
        return text + '\n';
    }

    [[nodiscard]] std::string errors(const TrackTruth& truth) const {
        Eigen::MatrixXd planar(2, truth.px.cols());
        for (Eigen::Index frame = 0; frame < planar.cols(); ++frame) {
            planar.col(frame) =
                offset(frame) - (truth.px.col(frame) - track_->expected_px[frame]).cwiseProduct(per_px_);
        }
        Eigen::MatrixXd spatial(3, truth.lr_si_ap_mm.cols());
        for (Eigen::Index frame = 0; frame < spatial.cols(); ++frame) {
            spatial.col(frame) = position(frame) - truth.lr_si_ap_mm.col(frame);
        }
        return error_table("in the image (x, y)", unit_, planar) + error_table("in 3D (LR, SI, AP)", "mm", spatial);
    }

private:
    [[nodiscard]] Vector2 offset(std::size_t frame) const {
        return (track_->points[frame].px.value_or(Vector2::Constant(unknown)) - track_->expected_px[frame])
            .cwiseProduct(per_px_);
    }

    [[nodiscard]] Vector3 position(std::size_t frame) const {
        const auto& found = track_->points[frame].position;
        return found ? lr_si_ap(*found) : Vector3::Constant(unknown);
    }

    /// As the MATCH challenge scores: frames without a position are dropped, and their share stands beside the rest.
    static std::string error_table(const char* where, const std::string& unit, const Eigen::MatrixXd& errors) {
        std::vector<Eigen::Index> known;
        for (Eigen::Index frame = 0; frame < errors.cols(); ++frame) {
            if (errors.col(frame).allFinite()) {
                known.push_back(frame);
            }
        }
        if (known.empty()) {
            return {};
        }
        const ErrorSummary summary(errors(Eigen::placeholders::all, known));
        return fmt::format("<h3>Error {}, {}</h3>\n", where, html::escaped(unit)) +
               html::table(
                   {{"Frames scored", percent(static_cast<double>(known.size()) / static_cast<double>(errors.cols()))},
                    {"Of those, within 1, 2 and 3",
                     fmt::format("{:.1f}%", fmt::join((100 * summary.within_1_2_3).eval(), "%, "))},
                    {"Mean", fmt::format("{:.2f}", fmt::join(summary.mean, ", "))},
                    {"Standard deviation", fmt::format("{:.2f}", fmt::join(summary.deviation, ", "))},
                    {"95th percentile", fmt::format("{:.2f}", summary.percentile_95)}});
    }

    const TrackResult* result_;
    const TargetTrack* track_;
    std::vector<double> times_;
    Vector2 per_px_;
    std::string unit_;
    std::string time_unit_;
};

}  // namespace

TrackTruth TrackTruth::read(const std::filesystem::path& file, int frames) {
    const auto table = read_number_table(file, {"x_px", "y_px", "lr_mm", "si_mm", "ap_mm"});
    const auto columns = [&](const std::vector<std::string>& names) {
        const bool present = std::ranges::all_of(names, [&](const std::string& name) { return table.contains(name); });
        Eigen::MatrixXd values(std::ssize(names), present ? frames : 0);
        for (Eigen::Index row = 0; present && row < values.rows(); ++row) {
            const std::vector<double>& column = table.at(names[row]);
            if (std::ssize(column) != frames) {
                throw FileError(file,
                                fmt::format("has {} rows, but the sequence has {} frames", column.size(), frames));
            }
            values.row(row) = Eigen::Map<const Eigen::RowVectorXd>(column.data(), frames);
        }
        return values;
    };
    TrackTruth truth{.px = columns({"x_px", "y_px"}), .lr_si_ap_mm = columns({"lr_mm", "si_mm", "ap_mm"})};
    if (!truth.px.array().isFinite().any() && !truth.lr_si_ap_mm.array().isFinite().any()) {
        throw FileError(
            file, "needs a first line that names x_px and y_px, or lr_mm, si_mm and ap_mm, and numbers below them");
    }
    return truth;
}

Facts track_summary(const TrackResult& result, const TargetTrack& track) {
    return TargetReport(result, track).summary();
}

std::string track_report(const std::string& title, const TrackResult& result, const ProjectionSource& frames,
                         const TrackTruth& truth, const std::string& settings) {
    std::string body = "<p>ConeTrack " CONETRACK_VERSION " is research software, not a medical device.</p>\n";
    for (std::size_t target = 0; target < result.targets.size(); ++target) {
        const TargetReport report(result, result.targets[target]);
        body += result.targets.size() > 1 ? fmt::format("<h2>Target {}</h2>\n", target) : "";
        body += html::table(report.summary()) + (target == 0 ? report.errors(truth) : "") + report.charts() +
                report.overlays(frames);
    }
    return html::page(
        title, body + "<details><summary>Settings</summary><pre>" + html::escaped(settings) + "</pre></details>\n");
}

}  // namespace conetrack
