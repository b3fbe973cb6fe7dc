#pragma once

#include "gui/models/player.h"
#include "gui/widgets/image_view.h"

namespace conetrack {

/// A player's picture.
class FrameView : public ImageView {
public:
    struct Guide {
        QLineF line_px;
        QColor colour;
        QString label;
    };

    FrameView(const QString& name, Player& player);

    void set_guides(std::vector<Guide> guides);

    /// The pixel and its value.
    [[nodiscard]] QString probe(const QPointF& point_px) const;

protected:
    void paint_overlay(QPainter& painter) const override;

private:
    Player* player_;
    std::vector<Guide> guides_;
};

}  // namespace conetrack
