#include "gui/widgets/image_view.h"

#include <QMouseEvent>
#include <QPainter>
#include <algorithm>
#include <cmath>
#include <utility>

#include "gui/widgets/parts.h"
#include "gui/widgets/theme.h"

namespace conetrack {

QImage grey_image(const Image& values, const Contrast& contrast) {
    const auto [columns, rows] = size_of(values);
    QImage grey(columns, rows, QImage::Format_Grayscale8);
    const auto gain = static_cast<float>(256 / contrast.window);
    const auto low = static_cast<float>(contrast.low());
    for (int row = 0; row < rows; ++row) {
        std::transform(&values(row, 0), &values(row, 0) + columns, grey.scanLine(row), [=](float value) {
            return static_cast<uchar>(std::min(255.0F, std::max(0.0F, gain * (value - low))));  // NaN is black.
        });
    }
    return grey;
}

ImageView::ImageView(const QString& name) {
    setObjectName(name);
    setAccessibleName(name);
    setMouseTracking(true);
    setFocusPolicy(Qt::WheelFocus);
    setMinimumSize(160, 140);
    setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Expanding);
}

void ImageView::show_picture(const Picture& picture, const Contrast& contrast) {
    picture_ = picture.values.size() > 0 ? &picture : nullptr;
    contrast_ = contrast;
    grey_ = {};
    // A field of view that changes by a few voxels, as it does with the axis, must not shake the picture.
    const double moved = QLineF(fitted_to_.topLeft(), picture.extent.topLeft()).length() +
                         QLineF(fitted_to_.bottomRight(), picture.extent.bottomRight()).length();
    if (moved > 0.15 * fitted_to_.width()) {
        fit();
    }
    update();
}

void ImageView::set_captions(Captions captions) {
    captions_ = std::move(captions);
    update();
}

void ImageView::set_placeholder(const QString& text) {
    placeholder_ = text;
    update();
}

void ImageView::set_aspect(double aspect) {
    aspect_ = aspect;
    update();
}

void ImageView::fit() {
    fitted_to_ = picture_ != nullptr ? picture_->extent : QRectF();
    zoom_ = 1;
    pan_ = {};
    update();
}

void ImageView::fit_contrast() {
    constexpr int step = 4;
    const QTransform picture_from_widget = widget_from_picture().inverted();
    std::vector<float> seen;
    for (int y = 0; picture_ != nullptr && y < height(); y += step) {
        for (int x = 0; x < width(); x += step) {
            if (const auto value = picture_->at(picture_from_widget.map(QPointF(x, y)))) {
                seen.push_back(*value);
            }
        }
    }
    if (!seen.empty()) {
        Q_EMIT contrast_dragged(Contrast::fitted(seen));
    }
}

QTransform ImageView::widget_from_picture() const {
    if (fitted_to_.isEmpty()) {
        return {};
    }
    const double across = (width() - 4) / fitted_to_.width();
    const double down = (height() - 4) / fitted_to_.height();
    const double aspect = aspect_ == 0 ? down / across : aspect_;
    const double scale = zoom_ * std::min(across, down / std::abs(aspect));
    const QPointF middle = fitted_to_.center() + pan_;
    return QTransform()
        .translate(width() / 2.0, height() / 2.0)
        .scale(scale, scale * aspect)
        .translate(-middle.x(), -middle.y());
}

QPointF ImageView::picture_point(const QPointF& place) const {
    return widget_from_picture().inverted().map(place);
}

void ImageView::zoom_about(const QPointF& place, double factor) {
    const QPointF held = picture_point(place);
    zoom_ = std::clamp(zoom_ * factor, 0.25, 100.0);
    pan_ += held - picture_point(place);
    update();
}

void ImageView::draw_label(QPainter& painter, const QPointF& anchor, Qt::Alignment side, const QString& text,
                           const QColor& colour) {
    if (text.isEmpty()) {
        return;
    }
    const auto flags = static_cast<int>(side.toInt()) | Qt::TextDontClip;
    const QRectF box = painter.boundingRect(QRectF(anchor, QSizeF(0, 0)), flags, text);
    painter.fillRect(box.adjusted(-3, 0, 3, 0), translucent(colours::backdrop, 215));
    painter.setPen(colour);
    painter.drawText(box, flags, text);
}

void ImageView::paint_captions(QPainter& painter) const {
    const QRectF inner = QRectF(rect()).adjusted(7, 4, -7, -4);
    const QPointF middle = inner.center();
    draw_label(painter, inner.topLeft(), Qt::AlignLeft | Qt::AlignTop, captions_.title, captions_.colour);
    draw_label(painter, inner.bottomLeft(), Qt::AlignLeft | Qt::AlignBottom, captions_.detail, colours::caption);
    draw_label(painter, {inner.left(), middle.y()}, Qt::AlignLeft | Qt::AlignVCenter, captions_.edges[0],
               colours::caption);
    draw_label(painter, {inner.right(), middle.y()}, Qt::AlignRight | Qt::AlignVCenter, captions_.edges[1],
               colours::caption);
    draw_label(painter, {middle.x(), inner.top()}, Qt::AlignHCenter | Qt::AlignTop, captions_.edges[2],
               colours::caption);
    draw_label(painter, {middle.x(), inner.bottom()}, Qt::AlignHCenter | Qt::AlignBottom, captions_.edges[3],
               colours::caption);
    if (captions_.scale_unit.isEmpty()) {
        return;
    }
    const double pixels_a_unit = widget_from_picture().m11() / captions_.units_a_step;
    const double length = round_step(width() / 4.0 / pixels_a_unit);
    const QRectF bar(inner.right() - length * pixels_a_unit, inner.bottom() - 5, length * pixels_a_unit, 3);
    painter.fillRect(bar.adjusted(-1, -1, 1, 1), colours::backdrop);
    painter.fillRect(bar, colours::caption);
    draw_label(painter, bar.topRight() - QPointF(0, 2), Qt::AlignRight | Qt::AlignBottom,
               QString::number(length) + " " + captions_.scale_unit, colours::caption);
}

void ImageView::paintEvent(QPaintEvent* /*event*/) {
    QPainter painter(this);
    painter.fillRect(rect(), colours::backdrop);
    if (picture_ == nullptr) {
        painter.setPen(colours::caption);
        painter.drawText(rect().adjusted(12, 0, -12, 0), Qt::AlignCenter | Qt::TextWordWrap, placeholder_);
        return;
    }
    if (grey_.isNull()) {
        grey_ = grey_image(picture_->values, contrast_).convertToFormat(QImage::Format_RGB32);
    }
    painter.setRenderHint(QPainter::SmoothPixmapTransform);
    painter.setTransform(widget_from_picture());
    painter.drawImage(picture_->extent, grey_);
    painter.resetTransform();
    painter.setRenderHint(QPainter::Antialiasing);
    paint_overlay(painter);
    paint_captions(painter);
}

void ImageView::mousePressEvent(QMouseEvent* event) {
    pressed_at_ = last_at_ = event->position();
    if (picture_ == nullptr) {
        gesture_ = Gesture::none;
    } else if (event->button() == Qt::RightButton) {
        gesture_ = Gesture::zoom;
    } else if (event->button() == Qt::MiddleButton || event->modifiers().testFlag(Qt::ShiftModifier)) {
        gesture_ = Gesture::pan;
    } else if (drags_contrast() || event->modifiers().testFlag(Qt::ControlModifier)) {
        gesture_ = Gesture::contrast;
    } else {
        gesture_ = Gesture::tool;
        mouseMoveEvent(event);
    }
}

void ImageView::mouseMoveEvent(QMouseEvent* event) {
    const QPointF at = event->position();
    const QPointF before = std::exchange(last_at_, at);
    const QPointF move = at - before;
    if (gesture_ == Gesture::zoom) {
        zoom_about(pressed_at_, std::exp(-move.y() / 150));
    } else if (gesture_ == Gesture::pan) {
        pan_ += picture_point(before) - picture_point(at);
        update();
    } else if (gesture_ == Gesture::contrast) {
        Q_EMIT contrast_dragged({.level = contrast_.level + contrast_.window * move.y() / 300,
                                 .window = contrast_.window * std::exp(move.x() / 200)});
    } else if (gesture_ == Gesture::tool) {
        Q_EMIT dragged({picture_point(pressed_at_), picture_point(at)}, false);
    }
    Q_EMIT hovered(picture_point(at));
}

void ImageView::mouseReleaseEvent(QMouseEvent* event) {
    if (std::exchange(gesture_, Gesture::none) == Gesture::tool) {
        const bool is_click = QLineF(pressed_at_, event->position()).length() < 3;
        Q_EMIT dragged({picture_point(pressed_at_), picture_point(is_click ? pressed_at_ : event->position())}, true);
    }
}

void ImageView::mouseDoubleClickEvent(QMouseEvent* event) {
    if (event->button() == Qt::LeftButton) {
        Q_EMIT double_clicked();
    }
}

void ImageView::leaveEvent(QEvent* /*event*/) {
    Q_EMIT hovered({NAN, NAN});
}

void ImageView::wheelEvent(QWheelEvent* event) {
    constexpr int notch = QWheelEvent::DefaultDeltasPerStep;
    if (event->modifiers().testFlag(Qt::ControlModifier)) {
        zoom_about(event->position(), std::pow(1.2, 1.0 * event->angleDelta().y() / notch));
        return;
    }
    wheel_eighths_ += event->angleDelta().y();
    if (const int steps = wheel_eighths_ / notch; steps != 0) {
        wheel_eighths_ -= steps * notch;
        Q_EMIT stepped(steps);
    }
}

void ImageView::keyPressEvent(QKeyEvent* event) {
    const int key = event->key();
    if (key == Qt::Key_Right || key == Qt::Key_Up || key == Qt::Key_PageUp) {
        Q_EMIT stepped(key == Qt::Key_PageUp ? 10 : 1);
    } else if (key == Qt::Key_Left || key == Qt::Key_Down || key == Qt::Key_PageDown) {
        Q_EMIT stepped(key == Qt::Key_PageDown ? -10 : -1);
    } else if (key == Qt::Key_F) {
        fit();
    } else {
        QWidget::keyPressEvent(event);
    }
}

}  // namespace conetrack
