#include "gui/widgets/frame_view.h"

#include <QPainter>

#include "gui/models/text.h"
#include "gui/widgets/parts.h"

namespace conetrack {

FrameView::FrameView(const QString& name, Player& player) : ImageView(name), player_(&player) {
    set_placeholder("Reading…");
    follow(player, &Player::picture_changed, this, [this] { show_picture(player_->picture(), player_->contrast()); });
    connect(this, &ImageView::stepped, this, [this](int steps) { player_->go_to(player_->frame() + steps); });
    connect(this, &ImageView::contrast_dragged, &player, &Player::set_contrast);
}

void FrameView::set_guides(std::vector<Guide> guides) {
    guides_ = std::move(guides);
    update();
}

QString FrameView::probe(const QPointF& point_px) const {
    const auto value = player_->picture().at(point_px);
    return value ? formatted("Column {}, row {}:  {:.6g}", qRound(point_px.x()), qRound(point_px.y()), *value) : "";
}

void FrameView::paint_overlay(QPainter& painter) const {
    for (const auto& [line_px, colour, label] : guides_) {
        const QLineF line = widget_from_picture().map(line_px);
        painter.setPen(QPen(colour, 1.5, Qt::DashLine));
        painter.drawLine(line);
        draw_label(painter, line.pointAt(0.85), Qt::AlignCenter, label, colour);
    }
}

}  // namespace conetrack
