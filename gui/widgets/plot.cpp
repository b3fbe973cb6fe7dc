#include "gui/widgets/plot.h"

#include <QMouseEvent>
#include <QPainter>
#include <algorithm>
#include <cmath>
#include <ranges>

#include "gui/widgets/parts.h"
#include "gui/widgets/theme.h"

namespace conetrack {
namespace {

Span extent(const std::vector<Plot::Line>& lines, qreal (QPointF::*coordinate)() const) {
    Span span{HUGE_VAL, -HUGE_VAL};
    for (const Plot::Line& line : lines) {
        for (const QPointF& point : line.points) {
            if (const double value = (point.*coordinate)(); std::isfinite(value)) {
                span = {std::min(span.first, value), std::max(span.second, value)};
            }
        }
    }
    if (span.first > span.second) {
        return {0, 1};
    }
    return span.first < span.second ? span : Span(span.first - 1, span.second + 1);
}

/// Round values, at most about `most` of them.
std::vector<double> ticks(const Span& range, double most) {
    const auto [low, high] = std::minmax(range.first, range.second);
    const double step = round_step(2 * (high - low) / std::max(most, 2.0));
    std::vector<double> values;
    const double first = std::ceil(low / step);
    for (int index = 0; index < 100 && (first + index) * step <= high; ++index) {
        values.push_back((first + index) * step);
    }
    return values;
}

}  // namespace

Plot::Plot(const QString& name) {
    setObjectName(name);
    setAccessibleName(name);
    setMouseTracking(true);
    setMinimumSize(140, 6 * fontMetrics().height());
    setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Expanding);
}

Span Plot::y_extent(const std::vector<Line>& lines) {
    const auto [low, high] = extent(lines, &QPointF::y);
    return {low - (high - low) / 7, high + (high - low) / 7};
}

void Plot::set_content(Content content) {
    content_ = std::move(content);
    x_range_ = content_.x_range.value_or(extent(content_.lines, &QPointF::x));
    y_range_ = content_.y_range.value_or(y_extent(content_.lines));
    drawn_ = {};
    update();
}

void Plot::set_playhead(std::optional<double> x) {
    playhead_ = x;
    update();
}

void Plot::set_band(std::optional<Span> band, Qt::Orientation along) {
    band_ = band;
    band_along_ = along;
    update();
}

QRectF Plot::area() const {
    const int line = fontMetrics().height();
    return QRectF(rect()).adjusted(content_.has_y_numbers ? fontMetrics().horizontalAdvance("-0000") + 6 : 5,
                                   content_.title.isEmpty() ? 5 : line + 3, -5, -line - 2);
}

QTransform Plot::widget_from_data() const {
    const QRectF box = area();
    return QTransform()
        .translate(box.left(), box.bottom())
        .scale(box.width() / (x_range_.second - x_range_.first), -box.height() / (y_range_.second - y_range_.first))
        .translate(-x_range_.first, -y_range_.first);
}

void Plot::paint_axes(QPainter& painter) const {
    const QRectF box = area();
    const QFontMetrics metrics = fontMetrics();
    const QColor faint = palette().color(QPalette::PlaceholderText);
    const auto text_at = [&](const QPointF& anchor, int flags, const QString& text, const QColor& colour) {
        painter.setPen(colour);
        painter.drawText(QRectF(anchor, QSizeF(0, 0)), flags | Qt::TextDontClip, text);
    };
    painter.fillRect(box, palette().base());
    const double unit_left = box.right() - metrics.horizontalAdvance(content_.x_unit + " ");
    for (const double x : ticks(x_range_, box.width() / metrics.horizontalAdvance("-0000000"))) {
        const double at = widget_from_data().map(QPointF(x, 0)).x();
        const QString number = QString::number(x);
        painter.setPen(translucent(faint, 45));
        painter.drawLine(QLineF(at, box.top(), at, box.bottom()));
        if (const double half = metrics.horizontalAdvance(number) / 2.0; at > half && at + half < unit_left) {
            text_at({at, box.bottom() + 1}, Qt::AlignHCenter | Qt::AlignTop, number, faint);
        }
    }
    for (const double y : ticks(y_range_, content_.has_y_numbers ? box.height() / metrics.height() / 1.6 : 0)) {
        const double at = widget_from_data().map(QPointF(0, y)).y();
        painter.setPen(translucent(faint, 45));
        painter.drawLine(QLineF(box.left(), at, box.right(), at));
        text_at({box.left() - 4, at}, Qt::AlignRight | Qt::AlignVCenter,
                content_.has_y_numbers ? QString::number(y) : "", faint);
    }
    text_at(box.bottomRight() + QPointF(0, 1), Qt::AlignRight | Qt::AlignTop, content_.x_unit, faint);
    text_at({box.left(), 0}, Qt::AlignLeft | Qt::AlignTop, content_.title, palette().color(QPalette::WindowText));
    double right = box.right();
    for (const Line& line : content_.lines | std::views::reverse) {
        text_at({right, 0}, Qt::AlignRight | Qt::AlignTop, line.name, line.colour);
        right -= metrics.horizontalAdvance(line.name + "   ");
    }
}

void Plot::paint_lines(QPainter& painter) const {
    const QRectF box = area();
    const QTransform transform = widget_from_data();
    painter.setClipRect(box);
    for (const auto& [first, last] : content_.marked) {
        const QRectF stretch = transform.mapRect(QRectF(first, 0, last - first, 0));
        painter.fillRect(QRectF(stretch.left(), box.top(), std::max(stretch.width(), 1.0), box.height()),
                         translucent(colours::red, 60));
    }
    painter.setRenderHint(QPainter::Antialiasing);
    for (const Line& line : content_.lines) {
        // Qt's wide pens are slow on long lines.
        painter.setPen(QPen(line.colour, line.points.size() > 3000 ? 0 : 1.5));
        painter.setBrush(translucent(line.colour, 90));
        const auto is_gap = [](const QPointF& point) { return !std::isfinite(point.y()); };
        for (auto first = line.points.begin(); first != line.points.end();) {
            const auto end = std::find_if(first, line.points.end(), is_gap);
            QPolygonF run = transform.map(QPolygonF(QList<QPointF>(first, end)));
            if (line.filled && !run.isEmpty()) {
                run << QPointF(run.last().x(), box.bottom() + 2) << QPointF(run.first().x(), box.bottom() + 2);
                painter.drawPolygon(run);
            } else if (run.size() == 1) {
                painter.drawPoint(run.first());
            } else {
                painter.drawPolyline(run);
            }
            first = std::find_if_not(end, line.points.end(), is_gap);
        }
    }
}

QRectF Plot::band_rectangle(const Span& band) const {
    const QRectF ends =
        widget_from_data().mapRect(QRectF(QPointF(band.first, band.first), QPointF(band.second, band.second)));
    return band_along_ == Qt::Vertical ? QRectF(area().left(), ends.top(), area().width(), ends.height())
                                       : QRectF(ends.left(), area().top(), ends.width(), area().height());
}

void Plot::paintEvent(QPaintEvent* /*event*/) {
    if (drawn_.size() != size() * devicePixelRatio()) {
        drawn_ = QPixmap(size() * devicePixelRatio());
        drawn_.setDevicePixelRatio(devicePixelRatio());
        drawn_.fill(Qt::transparent);
        QPainter painter(&drawn_);
        painter.setFont(font());
        paint_axes(painter);
        paint_lines(painter);
    }
    QPainter painter(this);
    painter.drawPixmap(0, 0, drawn_);
    painter.setClipRect(area());
    if (band_) {
        painter.setPen(QPen(colours::green, 1.5));
        painter.setBrush(translucent(colours::green, 45));
        painter.drawRect(band_along_ == Qt::Vertical ? band_rectangle(*band_).adjusted(-2, 0, 2, 0)
                                                     : band_rectangle(*band_).adjusted(0, -2, 0, 2));
    }
    if (playhead_) {
        const double at = widget_from_data().map(QPointF(*playhead_, 0)).x();
        painter.setPen(QPen(palette().color(QPalette::WindowText), 1.5));
        painter.drawLine(QLineF(at, area().top(), at, area().bottom()));
    }
}

void Plot::changeEvent(QEvent* /*event*/) {
    drawn_ = {};
    update();
}

double Plot::band_value(const QPointF& place) const {
    const QPointF point = widget_from_data().inverted().map(place);
    return band_along_ == Qt::Vertical ? point.y() : point.x();
}

Plot::Grip Plot::grip_at(const QPointF& place) const {
    if (!band_) {
        return {};
    }
    const double value = band_value(place);
    const double reach = std::abs(band_value(place + QPointF(5, 5)) - value);
    const auto [low, high] = *band_;
    if (std::min(std::abs(value - low), std::abs(value - high)) <= reach) {
        return {.low = value < (low + high) / 2, .high = value >= (low + high) / 2};
    }
    return {.low = value > low && value<high, .high = value> low && value < high};
}

void Plot::drag_to(const QPointF& place, bool finished) {
    if (!grip_.low && !grip_.high) {
        Q_EMIT picked(widget_from_data().inverted().map(place).x());
        return;
    }
    const double move = band_value(place) - held_value_;
    const double one = held_band_.first + (grip_.low ? move : 0);
    const double other = held_band_.second + (grip_.high ? move : 0);
    Q_EMIT band_dragged(std::min(one, other), std::max(one, other), finished);
}

void Plot::mousePressEvent(QMouseEvent* event) {
    grip_ = grip_at(event->position());
    held_band_ = band_.value_or(Span());
    held_value_ = band_value(event->position());
    drag_to(event->position(), false);
}

void Plot::mouseMoveEvent(QMouseEvent* event) {
    if (event->buttons() != Qt::NoButton) {
        drag_to(event->position(), false);
    } else if (const Grip grip = grip_at(event->position()); grip.low != grip.high) {
        setCursor(band_along_ == Qt::Vertical ? Qt::SizeVerCursor : Qt::SizeHorCursor);
    } else {
        setCursor(grip.low ? Qt::OpenHandCursor : Qt::ArrowCursor);
    }
}

void Plot::mouseReleaseEvent(QMouseEvent* event) {
    drag_to(event->position(), true);
}

}  // namespace conetrack
