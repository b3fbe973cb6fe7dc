#pragma once

#include <QLabel>

#include "gui/models/volume_model.h"
#include "gui/widgets/page.h"

namespace conetrack {

/// Three slices and a 3D view, with their tools and display settings.
class VolumeViews final : public Page {
    Q_OBJECT

public:
    VolumeViews(VolumeModel& model, bool offers_region, QWidget* foot = nullptr);

    /// Beside the tools, and in the views while they are empty.
    void set_status(const QString& status, const QString& placeholder);

Q_SIGNALS:
    void region_drawn(conetrack::Anatomical view, const QRectF& region_mm);

private:
    QLabel* status_;
};

}  // namespace conetrack
