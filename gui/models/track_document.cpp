#include "gui/models/track_document.h"

#include <algorithm>
#include <cmath>
#include <ranges>
#include <utility>

#include "datasets/planning_files.h"
#include "gui/models/text.h"
#include "tracking/statistics.h"

namespace conetrack {
namespace {

/// With those that only shape the output at their defaults.
TrackSettings deciding(TrackSettings settings) {
    settings.output = settings.report = settings.truth = std::filesystem::path();
    settings.gate_x = settings.gate_y = {};
    return settings;
}

QRectF rectangle(const Vector2& centre_px, const Vector2& size_px) {
    return {centre_px.x() - size_px.x() / 2, centre_px.y() - size_px.y() / 2, size_px.x(), size_px.y()};
}

}  // namespace

TrackDocument::TrackDocument(TrackSettings settings, Sequence sequence)
    : SettingsDocument(std::move(settings), ".csv"),
      sequence_(std::move(sequence)),
      uses_plan_(marks().empty() && !this->settings().ct.empty()),
      player_(sequence_.stack.source),
      field_(player_, input(), sequence_.stack.source) {
    report_from(field_.worker());
    report_from(player_.reader());
    connect(this, &Document::settings_changed, this, &TrackDocument::follow_settings);
    follow_settings();
}

TrackSettings TrackDocument::effective_settings() const {
    TrackSettings used = settings();
    if (uses_plan_) {
        used.roi = used.box = {};
        used.search = used.magnification = std::nullopt;
    } else {
        used.geometry = used.ct = used.target = std::filesystem::path();
        used.structure.clear();
        used.isocenter.clear();
        used.search_mm.reset();
    }
    return used;
}

void TrackDocument::follow_settings() {
    player_.set_times(sequence().times_s);
    target_ = std::clamp(target_count(marks()) - 1, 0, target_);
    if (tracking_ && tracked_with_.ct.empty() && target_count(marks()) < std::ssize(tracking_->result.targets)) {
        tracking_.reset();  // Its targets' numbers no longer hold.
    }
    if (tracking_) {
        apply_gates(settings(), tracking_->result);
    }
    if (std::exchange(structures_of_, settings().target) != settings().target) {
        background().start("Reading", [this, file = settings().target](const Worker::Context& context) {
            context.post([this, names = structure_names(file)] {
                structures_.clear();
                std::ranges::transform(names, std::back_inserter(structures_), qt);
                Q_EMIT state_changed();
            });
        });
    }
    Q_EMIT state_changed();
}

void TrackDocument::set_uses_plan(bool uses_plan) {
    uses_plan_ = uses_plan;
    target_ = 0;
    Q_EMIT state_changed();
}

void TrackDocument::choose_target(int target) {
    target_ = std::clamp(target, 0, target_count(marks()));
    Q_EMIT state_changed();
}

void TrackDocument::set_marks(std::vector<BoxMark> marks) {
    TrackSettings edited = settings();
    set_box_marks(edited, std::move(marks));
    change(changes_to(edited));
}

void TrackDocument::draw_box(const QRectF& box_px) {
    constexpr int least_side = 5;
    // Edges lie between pixels.
    const QRectF edges = (box_px.normalized() & player_.picture().extent).translated(0.5, 0.5);
    const Vector2 corner(std::round(edges.left()), std::round(edges.top()));
    const Vector2 size = Vector2(std::round(edges.right()), std::round(edges.bottom())) - corner;
    if (size.minCoeff() < least_side) {
        Q_EMIT told(Severity::warning, formatted("a box must be at least {} pixels wide and high", least_side));
        return;
    }
    const int frame = player_.shown_frame();
    const bool corrects = chosen_track() != nullptr && tracked_with_.ct.empty();
    std::vector<BoxMark> edited = marks();
    std::erase_if(edited,
                  [&](const BoxMark& mark) { return mark.target == target_ && (!corrects || mark.frame == frame); });
    edited.push_back({.target = target_, .frame = frame, .box = {.corner_px = corner, .size_px = size}});
    set_marks(std::move(edited));
}

void TrackDocument::remove_mark(std::size_t index) {
    std::vector<BoxMark> edited = marks();
    edited.erase(edited.begin() + static_cast<std::ptrdiff_t>(index));
    set_marks(std::move(edited));
}

std::vector<TrackDocument::Overlay> TrackDocument::overlays(int frame) const {
    std::vector<Overlay> shown;
    const std::vector<BoxMark> all = uses_plan_ ? std::vector<BoxMark>() : marks();
    shown.resize(target_count(all), {.state = Overlay::State::waiting, .box_px = {}});
    for (const auto& [target, on_frame, box] : all) {
        if (on_frame <= frame || shown[target].box_px.isNull()) {
            shown[target] = {.state = on_frame == frame ? Overlay::State::drawn : Overlay::State::waiting,
                             .box_px = rectangle(box.centre_px(), box.size_px)};
        }
    }
    if (!tracking_ || uses_plan_ == tracked_with_.ct.empty()) {
        return shown;
    }
    const std::vector<TargetTrack>& tracks = tracking_->result.targets;
    if (uses_plan_) {
        shown = {
            {.state = Overlay::State::waiting, .box_px = rectangle(tracks[0].expected_px[frame], tracks[0].size_px)}};
    }
    for (std::size_t target = 0; target < tracks.size(); ++target) {
        Overlay& overlay = shown[target];
        if (overlay.state == Overlay::State::drawn && !is_up_to_date()) {
            continue;
        }
        const auto so_far = std::span(tracks[target].points).first(frame + 1) | std::views::reverse;
        overlay.state = so_far.front().px ? Overlay::State::tracked : Overlay::State::lost;
        const auto seen = std::ranges::find_if(so_far, [](const TrackPoint& point) { return point.px.has_value(); });
        if (const auto px = seen != so_far.end() ? seen->px : std::nullopt) {
            overlay.box_px.moveCenter({px->x(), px->y()});
        }
    }
    return shown;
}

QStringList TrackDocument::missing_from_plan() const {
    QStringList missing;
    for (const char* name : {"geometry", "ct", "target"}) {
        if (setting_text(setting(name).value).empty()) {
            missing.append(label_of(name));
        }
    }
    if (structures_.size() > 1 && settings().structure.empty()) {
        missing.append(label_of("structure"));
    }
    return missing;
}

bool TrackDocument::can_track() const {
    return uses_plan_ ? missing_from_plan().isEmpty() : !marks().empty();
}

QString TrackDocument::hint() const {
    if (uses_plan_ && !can_track()) {
        return "Still to choose: " + missing_from_plan().join(", ") + ".";
    }
    if (!uses_plan_ && target_ == target_count(marks())) {
        return "Drag a box closely round the target, on a frame where it is clear. Right-drag zooms.";
    }
    if (!is_up_to_date()) {
        return tracking_ ? "The track is out of date. Press Track again." : "Press Track.";
    }
    return uses_plan_ ? "Press Space to play."
                      : "Press Space to play. Where the box is wrong, drag it onto the target and track again.";
}

bool TrackDocument::is_up_to_date() const {
    return tracking_ && same_settings(deciding(tracked_with_), deciding(effective_settings()));
}

const TargetTrack* TrackDocument::chosen_track() const {
    return tracking_ && target_ < std::ssize(tracking_->result.targets) ? &tracking_->result.targets[target_] : nullptr;
}

void TrackDocument::take(Tracking tracking, const TrackSettings& settings) {
    const Tracking& taken = tracking_.emplace(std::move(tracking));
    tracked_with_ = settings;
    exported_ = false;
    apply_gates(this->settings(), tracking_->result);
    set_performance(
        {.device = formatted("{} ({})", taken.device.name, taken.device.description),
         .kernel = "correlation, " + qt(taken.result.kernel.variant),
         .compile_seconds = taken.result.kernel.compile_seconds,
         .throughput = formatted("{:.0f} frames a second, with learning", player_.count() / taken.seconds)});
}

void TrackDocument::track() {
    job().start("Tracking", [this, used = effective_settings(), frames = sequence()](const Worker::Context& context) {
        context.post(
            [this, used, tracking = conetrack::track(used, frames, context.listener)] { take(tracking, used); });
    });
}

void TrackDocument::add_gate() {
    const TargetTrack* const chosen = chosen_track();
    std::array<std::vector<double>, 2> offsets;
    for (std::size_t frame = 0; chosen != nullptr && frame < chosen->points.size(); ++frame) {
        if (const auto& px = chosen->points[frame].px) {
            offsets[0].push_back(px->x() - chosen->expected_px[frame].x());
            offsets[1].push_back(px->y() - chosen->expected_px[frame].y());
        }
    }
    if (offsets[0].empty()) {
        return;
    }
    const auto range = [](const std::vector<double>& values) {
        return quantile(values, 0.95) - quantile(values, 0.05);
    };
    const bool along_x = range(offsets[0]) > range(offsets[1]);
    const std::vector<double>& main = offsets.at(along_x ? 0 : 1);
    const double low = quantile(main, 0.05);
    const double reach = std::max(range(main) / 5, 0.5);
    const double rest = quantile(main, 0.5) < low + range(main) / 2 ? low + reach / 2 : low + range(main) - reach / 2;
    change({{along_x ? "gate-x" : "gate-y",
             std::vector{std::round(10 * (rest - reach)) / 10, std::round(10 * (rest + reach)) / 10}}});
}

void TrackDocument::remove_gate() {
    change({{"gate-x", std::vector<double>()}, {"gate-y", std::vector<double>()}});
}

void TrackDocument::export_track(const std::filesystem::path& table, const std::filesystem::path& report) {
    TrackSettings named = effective_settings();
    named.output = table;
    named.report = report;
    if (report.empty()) {
        named.truth.clear();
    }
    job().start("Writing", [this, named, frames = sequence(), ready = is_up_to_date() ? tracking_ : std::nullopt,
                            index = history().index()](const Worker::Context& context) {
        TrackOutputs outputs(named, frames);
        const Tracking tracking = ready ? *ready : conetrack::track(named, frames, context.listener);
        if (!ready) {
            context.post([this, tracking, named] { take(tracking, named); });
        }
        outputs.write(tracking, context.listener.progress);
        context.post([this, index, file = named.report.empty() ? named.output : named.report] {
            exported_ = true;
            mark_saved(index, file);
        });
    });
}

void TrackDocument::export_field(const std::filesystem::path& table) {
    FlowSettings named = field_.settings();
    named.output = table;
    named.compute = settings().compute;
    job().start("Writing", [this, named](const Worker::Context& context) {
        run_flow(named, {.progress = context.listener.progress, .warning = context.listener.warning});
        context.post([this, file = named.output] { Q_EMIT told(Severity::done, "Wrote " + path_text(file)); });
    });
}

}  // namespace conetrack
