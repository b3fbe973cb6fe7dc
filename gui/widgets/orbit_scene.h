#pragma once

#include "gui/models/recon_document.h"
#include "gui/widgets/scene_view.h"

namespace conetrack {

/// The orbit, the panel of the view that is shown, the field of view and the volume.
class OrbitScene final : public SceneView {
public:
    explicit OrbitScene(ReconDocument& document);

protected:
    void showEvent(QShowEvent* event) override;

private:
    void show_scan();

    ReconDocument* document_;
    double framed_mm_ = 0;
};

}  // namespace conetrack
