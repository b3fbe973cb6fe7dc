#include "gui/widgets/transport.h"

#include <QMouseEvent>
#include <QPainter>
#include <QShortcut>
#include <QStyle>
#include <cmath>

#include "gui/models/text.h"
#include "gui/widgets/parts.h"

namespace conetrack {

Timeline::Timeline(Player& player) : QSlider(Qt::Horizontal) {
    setObjectName("Timeline");
    setRange(0, player.count() - 1);
    setMinimumHeight(30);
    connect(this, &QSlider::valueChanged, &player, &Player::go_to);
    follow(player, &Player::moved, this, [this, &player] {
        const QSignalBlocker quiet(this);
        setValue(player.frame());
    });
}

void Timeline::set_marks(std::vector<Mark> marks) {
    marks_ = std::move(marks);
    update();
}

double Timeline::x_of(double frame) const {
    const int handle = style()->pixelMetric(QStyle::PM_SliderLength, nullptr, this);
    return handle / 2.0 + frame / std::max(maximum(), 1) * (width() - handle);
}

void Timeline::paintEvent(QPaintEvent* event) {
    QSlider::paintEvent(event);
    QPainter painter(this);
    for (const auto& [first, last, colour] : marks_) {
        painter.fillRect(QRectF(QPointF(x_of(first) - 1.5, height() - 6), QPointF(x_of(last) + 1.5, height() - 1)),
                         colour);
    }
}

void Timeline::mousePressEvent(QMouseEvent* event) {
    mouseMoveEvent(event);
}

void Timeline::mouseMoveEvent(QMouseEvent* event) {
    if (event->buttons().testFlag(Qt::LeftButton)) {
        setValue(static_cast<int>(std::lround((event->position().x() - x_of(0)) / (x_of(1) - x_of(0)))));
    }
}

QWidget* transport(Player& player, Timeline* timeline, const QString& frame_word) {
    const auto toggle = [&player] { player.set_playing(!player.is_playing()); };
    QPushButton* play = button("Play", "Space plays and pauses; the arrow keys step", toggle);
    QLabel* place = plain_label({}, "Frame");
    place->setWordWrap(false);
    const auto text_for = [&player, frame_word](int frame) {
        const std::vector<double>& times_s = player.times_s();
        return frame_word + formatted(" {} / {}", frame, player.count() - 1) +
               (times_s.empty() ? "" : formatted(",  {:.2f} s", times_s[frame]));
    };
    follow(player, &Player::moved, place, [=, &player] {
        play->setText(player.is_playing() ? "Pause" : "Play");
        place->setText(text_for(player.frame()));
        place->setFixedWidth(place->fontMetrics().horizontalAdvance(text_for(player.count() - 1)) + 8);
    });
    QWidget* bar = row_of({play, timeline, place});
    new QShortcut(Qt::Key_Space, bar, bar, toggle);
    for (const auto& [key, step] : {std::pair(Qt::Key_Left, -1), std::pair(Qt::Key_Right, 1)}) {
        new QShortcut(key, bar, bar, [&player, by = step] { player.go_to(player.frame() + by); });
    }
    return bar;
}

}  // namespace conetrack
