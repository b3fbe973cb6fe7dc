#pragma once

#include "gui/models/volume_model.h"
#include "gui/widgets/image_view.h"

namespace conetrack {

class SliceView final : public ImageView {
    Q_OBJECT

public:
    SliceView(VolumeModel& model, Anatomical view);

Q_SIGNALS:
    void region_drawn(const QRectF& region_mm);

protected:
    void paint_overlay(QPainter& painter) const override;
    [[nodiscard]] bool drags_contrast() const override { return model_->tool() == Tool::contrast; }

private:
    void update_captions();
    void use_tool(const QLineF& drag_mm, bool finished);
    void paint_crosshair(QPainter& painter) const;

    VolumeModel* model_;
    Anatomical view_;
};

}  // namespace conetrack
