#include "gui/widgets/cine_view.h"

#include <QPainter>

#include "gui/models/text.h"
#include "gui/widgets/parts.h"
#include "gui/widgets/theme.h"
#include "workflows/field_files.h"

namespace conetrack {

using State = TrackDocument::Overlay::State;

CineView::CineView(TrackDocument& document) : FrameView("Cine", document.player()), document_(&document) {
    follow(document, &Document::state_changed, this, [this] { show_scale(); });
    connect(this, &ImageView::dragged, this, &CineView::drag_box);
    connect(&document.field(), &CineField::changed, this, [this] { update(); });
}

void CineView::set_flipped(bool flipped) {
    flipped_ = flipped;
    show_scale();
}

void CineView::show_scale() {
    const Sequence sequence = document_->sequence();
    const Vector2 pitch = sequence.pitch_mm.value_or(Vector2::Ones());
    Captions shown;
    shown.scale_unit = "px";
    if (sequence.pitch_mm) {
        shown.scale_unit = sequence.magnification ? "mm at the isocentre" : "mm at the panel";
        shown.units_a_step = pitch.x() / sequence.magnification.value_or(1);
    }
    set_captions(shown);
    set_aspect((flipped_ ? -1 : 1) * pitch.y() / pitch.x());
    setCursor(document_->uses_plan() ? Qt::ArrowCursor : Qt::CrossCursor);
}

void CineView::drag_box(const QLineF& drag_px, bool finished) {
    dragged_px_.reset();
    update();
    if (document_->uses_plan() || drag_px.isNull()) {
        return;
    }
    document_->player().set_playing(false);
    const auto overlays = document_->overlays(document_->player().shown_frame());
    const int target = document_->target();
    const bool moves = target < std::ssize(overlays) && overlays[target].box_px.contains(drag_px.p1());
    const QRectF box_px =
        moves ? overlays[target].box_px.translated(drag_px.dx(), drag_px.dy()) : QRectF(drag_px.p1(), drag_px.p2());
    if (finished) {
        document_->draw_box(box_px);
    } else {
        dragged_px_ = box_px;
    }
}

void CineView::paint_field(QPainter& painter) const {
    constexpr double apart = 16;
    const CineField& cine = document_->field();
    if (cine.field() == nullptr) {
        return;
    }
    const QTransform to_widget = widget_from_picture();
    const auto drawn = [&](const Vector2& px) { return to_widget.map(QPointF(px.x(), px.y())); };
    for (const auto& [points, colour] :
         arrows_of(*cine.field(), apart / std::abs(to_widget.m11()), cine.long_vector_px())) {
        painter.setPen(QPen(QColor::fromRgbF(colour[0], colour[1], colour[2]), 1.4));
        for (const Vector2& end : {points[0], points[2], points[3]}) {
            painter.drawLine(drawn(end), drawn(points[1]));
        }
    }
    draw_label(
        painter, {7, 4}, Qt::AlignLeft | Qt::AlignTop,
        formatted("Frame {} to {}; red is {:.1f} px", cine.pair().first, cine.pair().second, cine.long_vector_px()),
        colours::caption);
}

void CineView::paint_trail(QPainter& painter) const {
    constexpr int trail_frames = 40;
    const TargetTrack* const track = document_->chosen_track();
    const int frame = document_->player().shown_frame();
    QPolygonF trail;
    for (int earlier = frame; track != nullptr && earlier >= std::max(0, frame - trail_frames); --earlier) {
        const auto& px = track->points[earlier].px;
        if (!px) {
            break;
        }
        trail.append({px->x(), px->y()});
    }
    painter.setPen(translucent(colours::green.lighter(130), 170));
    painter.drawPolyline(widget_from_picture().map(trail));
}

void CineView::paint_overlay(QPainter& painter) const {
    const int frame = document_->player().shown_frame();
    const auto overlays = document_->overlays(frame);
    paint_field(painter);
    paint_trail(painter);
    for (int target = 0; target < std::ssize(overlays); ++target) {
        const auto& [state, box_px] = overlays[target];
        const QRectF box = widget_from_picture().mapRect(box_px);
        const auto index = static_cast<std::size_t>(state);
        const QColor colour =
            std::array{colours::yellow, colours::yellow, colours::green.lighter(130), colours::red.lighter(115)}.at(
                index);
        const bool is_certain = state == State::drawn || state == State::tracked;
        painter.setPen(QPen(colour, target == document_->target() ? 2 : 1, is_certain ? Qt::SolidLine : Qt::DashLine));
        painter.drawRect(box);
        const QString number = overlays.size() > 1 ? formatted("{}: ", target) : "";
        draw_label(painter, {box.center().x(), box.top() - 4}, Qt::AlignHCenter | Qt::AlignBottom,
                   number + std::array{"your box", "not tracked yet", "tracked", "lost"}.at(index), colour);
    }
    if (const TargetTrack* track = document_->chosen_track(); track != nullptr && !track->beam_on.empty()) {
        const bool on = track->beam_on[frame];
        draw_label(painter, {width() - 7.0, 4}, Qt::AlignRight | Qt::AlignTop, on ? "Beam on" : "Beam off",
                   on ? colours::green.lighter(130) : colours::caption);
    }
    if (dragged_px_) {
        painter.setPen(QPen(colours::yellow, 2));
        painter.drawRect(widget_from_picture().mapRect(*dragged_px_));
    }
}

}  // namespace conetrack
