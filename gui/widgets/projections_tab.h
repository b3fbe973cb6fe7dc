#pragma once

#include "gui/models/recon_document.h"
#include "gui/widgets/frame_view.h"
#include "gui/widgets/page.h"

namespace conetrack {

/// The projections, a sinogram and the orbit.
class ProjectionsTab final : public Page {
public:
    explicit ProjectionsTab(ReconDocument& document);

protected:
    void showEvent(QShowEvent* event) override;

private:
    class SinogramView;

    void show_state();

    ReconDocument* document_;
    FrameView* projection_;
    SinogramView* sinogram_;
    std::optional<int> line_;  ///< Which of the sinograms.
    Picture sinogram_picture_;
};

}  // namespace conetrack
