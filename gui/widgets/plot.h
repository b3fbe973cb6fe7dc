#pragma once

#include <QPixmap>
#include <QTransform>
#include <QWidget>
#include <optional>
#include <utility>
#include <vector>

namespace conetrack {

using Span = std::pair<double, double>;

/// Lines against two axes, with a playhead and a band that the mouse can move.
class Plot : public QWidget {
    Q_OBJECT

public:
    struct Line {
        QList<QPointF> points;  ///< A y that is not a number breaks the line.
        QColor colour;
        QString name{};
        bool filled = false;
    };

    struct Content {
        QString title{};
        QString x_unit{};
        std::vector<Line> lines{};
        std::vector<Span> marked{};  ///< Stretches of x.
        std::optional<Span> x_range{};
        std::optional<Span> y_range{};  ///< With the first at the bottom.
        bool has_y_numbers = true;
    };

    explicit Plot(const QString& name);

    void set_content(Content content);
    void set_playhead(std::optional<double> x);
    void set_band(std::optional<Span> band, Qt::Orientation along);

    [[nodiscard]] const Content& content() const { return content_; }
    [[nodiscard]] QTransform widget_from_data() const;

    /// What the lines span, and a little more.
    static Span y_extent(const std::vector<Line>& lines);

Q_SIGNALS:
    void picked(double x);
    void band_dragged(double low, double high, bool finished);

protected:
    [[nodiscard]] QRectF area() const;

    void paintEvent(QPaintEvent* event) override;
    void changeEvent(QEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mouseReleaseEvent(QMouseEvent* event) override;

private:
    /// Which ends of the band are held.
    struct Grip {
        bool low = false;
        bool high = false;
    };

    [[nodiscard]] QRectF band_rectangle(const Span& band) const;
    [[nodiscard]] Grip grip_at(const QPointF& place) const;
    [[nodiscard]] double band_value(const QPointF& place) const;
    void drag_to(const QPointF& place, bool finished);
    void paint_axes(QPainter& painter) const;
    void paint_lines(QPainter& painter) const;

    Content content_;
    Span x_range_{0, 1};
    Span y_range_{0, 1};
    QPixmap drawn_;
    std::optional<double> playhead_;
    std::optional<Span> band_;
    Qt::Orientation band_along_ = Qt::Vertical;
    Grip grip_;
    Span held_band_;
    double held_value_ = 0;
};

}  // namespace conetrack
