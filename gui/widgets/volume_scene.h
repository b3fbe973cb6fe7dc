#pragma once

#include "gui/models/volume_model.h"
#include "gui/widgets/scene_view.h"

namespace conetrack {

/// A volume rendering or, while there is only a preview, its three slices.
class VolumeScene final : public SceneView {
public:
    explicit VolumeScene(VolumeModel& model);

private:
    void show_model();
    void add_slice(Anatomical view);
    void add_volume(const Volume& volume);
    void apply_transfer();

    VolumeModel* model_;
    std::shared_ptr<const ShownVolume> rendered_;  ///< VTK reads its memory.
    vtkVolumeProperty* property_ = nullptr;        ///< The scene owns it.
    double framed_mm_ = 0;
};

}  // namespace conetrack
