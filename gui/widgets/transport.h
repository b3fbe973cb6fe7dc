#pragma once

#include <QSlider>
#include <vector>

#include "gui/models/player.h"

namespace conetrack {

/// A slider over the frames, with marks under it.
class Timeline final : public QSlider {
public:
    struct Mark {
        int first;
        int last;
        QColor colour;
    };

    explicit Timeline(Player& player);

    void set_marks(std::vector<Mark> marks);
    [[nodiscard]] double x_of(double frame) const;

protected:
    void paintEvent(QPaintEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;

private:
    std::vector<Mark> marks_;
};

/// A play button, the timeline and the frame's number. While it is in view, space plays and the arrows step.
QWidget* transport(Player& player, Timeline* timeline, const QString& frame_word);

}  // namespace conetrack
