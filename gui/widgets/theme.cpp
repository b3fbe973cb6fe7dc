#include "gui/widgets/theme.h"

#include <QApplication>
#include <QPainter>
#include <QPalette>
#include <QSettings>
#include <QStyleHints>

namespace conetrack {
namespace {

QPalette palette_for(bool dark) {
    const QColor text = dark ? QColor(228, 231, 236) : QColor(26, 30, 36);
    const QColor faint = dark ? QColor(146, 153, 164) : QColor(104, 111, 122);
    QPalette palette(dark ? QColor(58, 62, 70) : QColor(244, 245, 247),
                     dark ? QColor(42, 45, 51) : QColor(240, 241, 244));
    for (const auto role : {QPalette::WindowText, QPalette::Text, QPalette::ButtonText, QPalette::ToolTipText}) {
        palette.setColor(role, text);
        palette.setColor(QPalette::Disabled, role, translucent(faint, 170));
    }
    for (const auto role : {QPalette::Base, QPalette::ToolTipBase}) {
        palette.setColor(role, dark ? QColor(28, 30, 35) : QColor(Qt::white));
    }
    palette.setColor(QPalette::PlaceholderText, faint);
    palette.setColor(QPalette::Highlight, QColor(38, 112, 196));
    palette.setColor(QPalette::Accent, QColor(38, 112, 196));
    palette.setColor(QPalette::HighlightedText, Qt::white);
    return palette;
}

}  // namespace

QStringList theme_names() {
    return {"System", "Light", "Dark"};
}

QString stored_theme() {
    return QSettings().value("theme", theme_names().front()).toString();
}

void set_theme(const QString& name) {
    const bool system_is_dark = QApplication::styleHints()->colorScheme() == Qt::ColorScheme::Dark;
    QApplication::setStyle("Fusion");
    QApplication::setPalette(palette_for(name == "Dark" || (name != "Light" && system_is_dark)));
    QSettings().setValue("theme", name);
}

QIcon program_icon() {
    QPixmap pixels(128, 128);
    pixels.fill(Qt::transparent);
    QPainter painter(&pixels);
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setPen(Qt::NoPen);
    painter.setBrush(QColor(24, 36, 56));
    painter.drawRoundedRect(pixels.rect(), 26, 26);
    painter.setBrush(colours::blue);
    painter.drawPolygon(QPolygon{{64, 16}, {108, 106}, {20, 106}});
    painter.setPen(QPen(Qt::white, 6));
    painter.setBrush(colours::yellow);
    painter.drawEllipse(QPoint(64, 76), 14, 14);
    return pixels;
}

QColor colour_of(Anatomical view) {
    return std::array{colours::yellow, colours::green, colours::red}.at(static_cast<std::size_t>(view));
}

QColor translucent(QColor colour, int alpha) {
    colour.setAlpha(alpha);
    return colour;
}

}  // namespace conetrack
