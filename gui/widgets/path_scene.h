#pragma once

#include "gui/models/track_document.h"
#include "gui/widgets/scene_view.h"

namespace conetrack {

/// The target's path in 3D, with a ball at the frame that is shown.
class PathScene final : public SceneView {
public:
    explicit PathScene(TrackDocument& document);

    /// Returns whether there is a path.
    bool show_path();

private:
    void move_ball();

    TrackDocument* document_;
    vtkActor* ball_ = nullptr;  ///< The scene owns it.
    double framed_mm_ = 0;
};

}  // namespace conetrack
