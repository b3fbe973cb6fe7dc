#pragma once

#include <QImage>
#include <QTransform>
#include <QWidget>
#include <array>
#include <optional>

#include "gui/models/contrast.h"
#include "gui/models/plane.h"

namespace conetrack {

QImage grey_image(const Image& values, const Contrast& contrast);

/// A picture that can be zoomed and panned, with captions and a scale bar. Points are in the picture's coordinates.
class ImageView : public QWidget {
    Q_OBJECT

public:
    struct Captions {
        QString title;
        QColor colour = Qt::white;
        QString detail;
        std::array<QString, 4> edges;  ///< Left, right, top and bottom.
        QString scale_unit;            ///< Empty for no scale bar.
        double units_a_step = 1;       ///< For each step of the picture's x.
    };

    explicit ImageView(const QString& name);

    /// The picture must outlive this view, or the next call.
    void show_picture(const Picture& picture, const Contrast& contrast);
    void set_captions(Captions captions);
    [[nodiscard]] const Captions& captions() const { return captions_; }

    /// Shown while there is no picture.
    void set_placeholder(const QString& text);

    /// How much taller than wide a step is drawn. A negative number turns the picture over, and 0 fills the view.
    void set_aspect(double aspect);
    void fit();

    /// To the part that is in view.
    void fit_contrast();

    [[nodiscard]] QTransform widget_from_picture() const;

Q_SIGNALS:
    void stepped(int steps);
    void hovered(const QPointF& point);  ///< Not a number when the mouse leaves.
    void double_clicked();
    void contrast_dragged(const conetrack::Contrast& contrast);

    /// With the left button, from the press on.
    void dragged(const QLineF& drag, bool finished);

protected:
    /// In the widget's coordinates.
    virtual void paint_overlay(QPainter& /*painter*/) const {}
    [[nodiscard]] virtual bool drags_contrast() const { return false; }
    static void draw_label(QPainter& painter, const QPointF& anchor, Qt::Alignment side, const QString& text,
                           const QColor& colour);

    void paintEvent(QPaintEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mouseReleaseEvent(QMouseEvent* event) override;
    void mouseDoubleClickEvent(QMouseEvent* event) override;
    void leaveEvent(QEvent* event) override;
    void wheelEvent(QWheelEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;

private:
    enum class Gesture : std::uint8_t { none, tool, contrast, zoom, pan };

    [[nodiscard]] QPointF picture_point(const QPointF& place) const;
    void zoom_about(const QPointF& place, double factor);
    void paint_captions(QPainter& painter) const;

    const Picture* picture_ = nullptr;
    QRectF fitted_to_;
    Contrast contrast_;
    QImage grey_;
    Captions captions_;
    QString placeholder_;
    double aspect_ = 1;
    double zoom_ = 1;
    QPointF pan_;
    Gesture gesture_ = Gesture::none;
    QPointF pressed_at_;
    QPointF last_at_;
    int wheel_eighths_ = 0;
};

}  // namespace conetrack
