#pragma once

#include "gui/models/track_document.h"
#include "gui/widgets/frame_view.h"

namespace conetrack {

/// The frames with each target's box. A drag draws a box, or moves the one that it starts in.
class CineView final : public FrameView {
public:
    explicit CineView(TrackDocument& document);

    void set_flipped(bool flipped);

protected:
    void paint_overlay(QPainter& painter) const override;

private:
    void show_scale();
    void drag_box(const QLineF& drag_px, bool finished);
    void paint_field(QPainter& painter) const;
    void paint_trail(QPainter& painter) const;

    TrackDocument* document_;
    bool flipped_ = false;
    std::optional<QRectF> dragged_px_;
};

}  // namespace conetrack
