#include "gui/widgets/track_plots.h"

#include <algorithm>
#include <cmath>

#include "gui/models/text.h"
#include "gui/widgets/parts.h"
#include "gui/widgets/theme.h"

namespace conetrack {
namespace {

constexpr std::array gate_names{"gate-x", "gate-y"};

}  // namespace

std::vector<std::pair<int, int>> lost_stretches(const TargetTrack& track) {
    std::vector<std::pair<int, int>> stretches;
    for (int frame = 0; frame < std::ssize(track.points); ++frame) {
        if (track.points[frame].px) {
            continue;
        }
        if (!stretches.empty() && stretches.back().second == frame - 1) {
            stretches.back().second = frame;
        } else {
            stretches.emplace_back(frame, frame);
        }
    }
    return stretches;
}

TrackPlots::TrackPlots(TrackDocument& document)
    : document_(&document), plots_{new Plot("x plot"), new Plot("y plot"), new Plot("Confidence plot")} {
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins(4, 2, 0, 0);
    layout->setSpacing(2);
    for (int index = 0; index < 3; ++index) {
        Plot* plot = plots_.at(index);
        layout->addWidget(plot, index == 2 ? 2 : 3);
        plot->setToolTip("Click to go to that frame. Red stretches are lost, and a green band is the gating window.");
        connect(plot, &Plot::picked, this, [this](double time) {
            const std::vector<double>& times_s = document_->player().times_s();
            const auto frame =
                times_s.empty() ? std::lround(time) : std::ranges::lower_bound(times_s, time) - times_s.begin();
            document_->player().go_to(static_cast<int>(frame));
        });
        connect(plot, &Plot::band_dragged, this,
                [this, index](double low, double high, bool finished) { drag_gate(index, low, high, finished); });
    }
    follow(document, &Document::state_changed, this, [this] { show_track(); });
    connect(&document.player(), &Player::picture_changed, this, &TrackPlots::show_playhead);
}

double TrackPlots::time_of(int frame) const {
    const std::vector<double>& times_s = document_->player().times_s();
    return times_s.empty() ? frame : times_s[frame];
}

double TrackPlots::units_a_pixel(int axis) const {
    const TrackResult* const result = document_->result();
    return result != nullptr && result->scale ? result->scale->mm_per_px[axis] : 1;
}

void TrackPlots::drag_gate(int axis, double low, double high, bool finished) {
    const auto pixels = [&](double value) { return std::round(100 * value / units_a_pixel(axis)) / 100; };
    document_->drag({{gate_names.at(axis), std::vector{pixels(low), pixels(high)}}});
    if (finished) {
        document_->end_drag();
    }
}

void TrackPlots::show_playhead() {
    for (Plot* plot : plots_) {
        plot->set_playhead(time_of(document_->player().shown_frame()));
    }
}

void TrackPlots::show_track() {
    const TargetTrack* const track = document_->chosen_track();
    if (track == nullptr) {
        return;
    }
    const int count = document_->player().count();
    Plot::Content common{.x_unit = document_->player().times_s().empty() ? "frame" : "s",
                         .x_range = Span(0, count > 1 ? time_of(count - 1) : 1)};
    for (const auto& [first, last] : lost_stretches(*track)) {
        common.marked.emplace_back((time_of(std::max(first - 1, 0)) + time_of(first)) / 2,
                                   (time_of(last) + time_of(std::min(last + 1, count - 1))) / 2);
    }
    const auto line_of = [&](const auto& value_at, const QColor& colour, const QString& name) {
        Plot::Line line{.points = {}, .colour = colour, .name = name};
        for (int frame = 0; frame < count; ++frame) {
            line.points.append({time_of(frame), value_at(frame, track->points[frame])});
        }
        return line;
    };
    const auto& scale = document_->result()->scale;
    for (int axis = 0; axis < 2; ++axis) {
        Plot::Content content = common;
        content.title =
            formatted("{} from {} ({})", axis == 0 ? "x" : "y", document_->result()->has_3d ? "the plan" : "the box",
                      scale ? fmt::format("mm at the {}", scale->plane()) : "px");
        content.lines = {line_of(
            [&](int frame, const TrackPoint& point) {
                return point.px ? (*point.px - track->expected_px[frame])[axis] * units_a_pixel(axis) : NAN;
            },
            colours::blue, "")};
        plots_.at(axis)->set_content(content);
        const auto gate = std::get<std::vector<double>>(document_->setting(gate_names.at(axis)).value);
        plots_.at(axis)->set_band(
            gate.size() == 2 ? std::optional(Span(gate[0] * units_a_pixel(axis), gate[1] * units_a_pixel(axis)))
                             : std::nullopt,
            Qt::Vertical);
    }
    common.title = "Quality";
    common.y_range = Span(-0.05, 1.08);
    common.lines = {
        line_of([](int, const TrackPoint& point) { return point.score; }, colours::orange, "score"),
        line_of([](int, const TrackPoint& point) { return point.confidence; }, colours::blue, "confidence")};
    plots_[2]->set_content(common);
    show_playhead();
}

}  // namespace conetrack
