#include "gui/widgets/slice_view.h"

#include <QPainter>

#include "gui/models/text.h"
#include "gui/widgets/parts.h"
#include "gui/widgets/theme.h"

namespace conetrack {

SliceView::SliceView(VolumeModel& model, Anatomical view) : ImageView(name_of(view)), model_(&model), view_(view) {
    const auto show = [this] {
        show_picture(model_->picture(view_), model_->contrast());
        update_captions();
    };
    follow(model, &VolumeModel::pictures_changed, this, show);
    connect(&model, &VolumeModel::contrast_changed, this, show);
    connect(&model, &VolumeModel::cursor_changed, this, &SliceView::update_captions);
    connect(&model, &VolumeModel::measurement_changed, this, [this] { update(); });
    follow(model, &VolumeModel::tool_changed, this,
           [this] { setCursor(drags_contrast() ? Qt::SizeAllCursor : Qt::CrossCursor); });
    connect(this, &ImageView::stepped, this, [this](int steps) { model_->step(view_, steps); });
    connect(this, &ImageView::contrast_dragged, &model, &VolumeModel::set_contrast);
    connect(this, &ImageView::dragged, this, &SliceView::use_tool);
}

void SliceView::update_captions() {
    if (model_->is_empty() || !model_->cursor_mm().allFinite()) {
        return;
    }
    const Plane plane = model_->plane(view_);
    const int axis = plane.normal_axis();
    set_captions({.title = name_of(view_) + "  " +
                           position_text(plane.normal(), plane.normal().dot(model_->cursor_mm())) + " mm",
                  .colour = colour_of(view_),
                  .detail = formatted("{} of {}", nearest_voxel(model_->grid(), model_->cursor_mm()).at(axis) + 1,
                                      model_->grid().size.at(axis)),
                  .edges = plane.edge_labels(),
                  .scale_unit = "mm"});
}

void SliceView::use_tool(const QLineF& drag_mm, bool finished) {
    const Tool tool = model_->tool();
    if (tool == Tool::crosshair) {
        model_->set_cursor(model_->plane(view_).point_mm(drag_mm.p2(), model_->cursor_mm()));
    } else if (drag_mm.isNull() || (tool == Tool::region && finished)) {
        model_->set_measurement(std::nullopt);
        if (!drag_mm.isNull()) {
            Q_EMIT region_drawn({drag_mm.p1(), drag_mm.p2()});
        }
    } else {
        model_->set_measurement(Measurement{.tool = tool, .view = view_, .drag_mm = drag_mm});
    }
}

/// Each line has the colour of the view that it stands for. A gap leaves the point itself clear.
void SliceView::paint_crosshair(QPainter& painter) const {
    constexpr double gap = 9;
    const QPointF cursor = widget_from_picture().map(model_->plane(view_).flat_mm(model_->cursor_mm()));
    const QRectF bounds = widget_from_picture().mapRect(model_->picture(view_).extent);
    const auto [across, down] = slice_axes(static_cast<int>(view_));
    painter.setPen(translucent(colour_of(static_cast<Anatomical>(across)), 190));
    painter.drawLine(QLineF(cursor.x(), bounds.top(), cursor.x(), cursor.y() - gap));
    painter.drawLine(QLineF(cursor.x(), cursor.y() + gap, cursor.x(), bounds.bottom()));
    painter.setPen(translucent(colour_of(static_cast<Anatomical>(down)), 190));
    painter.drawLine(QLineF(bounds.left(), cursor.y(), cursor.x() - gap, cursor.y()));
    painter.drawLine(QLineF(cursor.x() + gap, cursor.y(), bounds.right(), cursor.y()));
}

void SliceView::paint_overlay(QPainter& painter) const {
    paint_crosshair(painter);
    const std::optional<Measurement>& measurement = model_->measurement();
    if (!measurement || measurement->view != view_) {
        return;
    }
    const QLineF& drag_mm = measurement->drag_mm;
    const QLineF drag = widget_from_picture().map(drag_mm);
    const QRectF box = QRectF(drag.p1(), drag.p2()).normalized();
    const QColor colour = colours::blue.lighter(130);
    painter.setPen(QPen(colour, 2, measurement->tool == Tool::region ? Qt::DashLine : Qt::SolidLine));
    if (measurement->tool == Tool::ruler) {
        painter.drawLine(drag);
        painter.drawEllipse(drag.p1(), 2, 2);
        painter.drawEllipse(drag.p2(), 2, 2);
    } else {
        painter.drawRect(box);
    }
    draw_label(painter, {box.center().x(), box.top() - 6}, Qt::AlignHCenter | Qt::AlignBottom,
               measurement->tool == Tool::ruler
                   ? formatted("{:.1f} mm", drag_mm.length())
                   : formatted("{:.1f} × {:.1f} mm", std::abs(drag_mm.dx()), std::abs(drag_mm.dy())),
               colour);
}

}  // namespace conetrack
