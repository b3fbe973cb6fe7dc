#include "gui/widgets/transfer_editor.h"

#include <QColorDialog>
#include <QMouseEvent>
#include <QPainter>
#include <algorithm>
#include <cmath>

#include "gui/widgets/parts.h"
#include "gui/widgets/theme.h"

namespace conetrack {

Plot::Line histogram_line(const Histogram& histogram) {
    Plot::Line line{.points = {}, .colour = QColor(136, 144, 156), .filled = true};
    const double step = (histogram.high - histogram.low) / static_cast<double>(histogram.counts.size());
    const double top = histogram.counts.empty() ? 1 : std::log(2 + std::ranges::max(histogram.counts));
    for (int bin = 0; bin < std::ssize(histogram.counts); ++bin) {
        line.points.append({histogram.low + (bin + 0.5) * step, std::log1p(histogram.counts[bin]) / top});
    }
    return line;
}

TransferEditor::TransferEditor(VolumeModel& model) : Plot("Transfer function"), model_(&model) {
    setToolTip(
        "Opacity from 0 to 1 for each value.\nDrag a point, click to add one, right-click to remove it, "
        "and double-click to choose its colour.");
    follow(model, &VolumeModel::transfer_changed, this, [this] { show_function(); });
    connect(&model, &VolumeModel::pictures_changed, this, [this] { show_function(); });
}

void TransferEditor::show_function() {
    const TransferFunction& points = model_->transfer();
    if (points.empty()) {
        return;
    }
    const Histogram& histogram = model_->histogram();
    const double margin = (histogram.high - histogram.low) / 20;
    const Span fitting(std::min(histogram.low, points.front().value - margin),
                       std::max(histogram.high, points.back().value + margin));
    const Span range = held_ ? content().x_range.value_or(fitting) : fitting;
    Line curve{.points = {{range.first, points.front().opacity}}, .colour = colours::blue};
    for (const TransferPoint& point : points) {
        curve.points.append({point.value, point.opacity});
    }
    curve.points.append({range.second, points.back().opacity});
    set_content({.x_unit = model_->scale().is_hu ? "HU" : "",
                 .lines = {histogram_line(histogram), curve},
                 .x_range = range,
                 .y_range = Span(-0.08, 1.08),
                 .has_y_numbers = false});
}

void TransferEditor::paintEvent(QPaintEvent* event) {
    Plot::paintEvent(event);
    QPainter painter(this);
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setPen(QPen(colours::blue, 1.5));
    for (const TransferPoint& point : model_->transfer()) {
        painter.setBrush(point.colour);
        painter.drawEllipse(widget_from_data().map(QPointF(point.value, point.opacity)), 4.5, 4.5);
    }
}

std::optional<std::size_t> TransferEditor::point_at(const QPointF& place) const {
    const TransferFunction& points = model_->transfer();
    const auto found = std::ranges::find_if(points, [&](const TransferPoint& point) {
        return QLineF(widget_from_data().map(QPointF(point.value, point.opacity)), place).length() < 8;
    });
    return found == points.end() ? std::nullopt : std::optional<std::size_t>(found - points.begin());
}

void TransferEditor::mousePressEvent(QMouseEvent* event) {
    TransferFunction points = model_->transfer();
    const std::optional<std::size_t> hit = point_at(event->position());
    if (event->button() == Qt::RightButton && hit && points.size() > 2) {
        points.erase(points.begin() + static_cast<std::ptrdiff_t>(*hit));
        model_->set_transfer(points);
    } else if (event->button() == Qt::LeftButton && !points.empty()) {
        held_ = hit;
        if (!hit) {
            const QPointF at = widget_from_data().inverted().map(event->position());
            const auto next = std::ranges::upper_bound(points, at.x(), {}, &TransferPoint::value);
            held_ = next - points.begin();
            const QColor colour = (next == points.end() ? points.back() : *next).colour;
            points.insert(next, {.value = at.x(), .opacity = std::clamp(at.y(), 0.0, 1.0), .colour = colour});
            model_->set_transfer(points);
        }
    }
}

void TransferEditor::mouseMoveEvent(QMouseEvent* event) {
    if (!held_) {
        return;
    }
    const std::size_t index = *held_;
    TransferFunction points = model_->transfer();
    const QPointF at = widget_from_data().inverted().map(event->position());
    points[index].value = std::clamp(at.x(), index > 0 ? points[index - 1].value : -HUGE_VAL,
                                     index + 1 < points.size() ? points[index + 1].value : HUGE_VAL);
    points[index].opacity = std::clamp(at.y(), 0.0, 1.0);
    model_->set_transfer(points);
}

void TransferEditor::mouseReleaseEvent(QMouseEvent* /*event*/) {
    held_.reset();
    show_function();
}

void TransferEditor::mouseDoubleClickEvent(QMouseEvent* event) {
    if (const std::optional<std::size_t> hit = point_at(event->position())) {
        auto* dialog = new QColorDialog(model_->transfer()[*hit].colour, this);
        dialog->setAttribute(Qt::WA_DeleteOnClose);
        connect(dialog, &QColorDialog::colorSelected, this, [this, index = *hit](const QColor& colour) {
            TransferFunction points = model_->transfer();
            points.at(index).colour = colour;
            model_->set_transfer(points);
        });
        dialog->open();
    }
}

}  // namespace conetrack
