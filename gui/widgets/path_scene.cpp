#include "gui/widgets/path_scene.h"

#include <vtkActor.h>

#include <Eigen/Geometry>

#include "gui/models/text.h"
#include "gui/widgets/theme.h"

namespace conetrack {

PathScene::PathScene(TrackDocument& document) : SceneView("Path", "3D path"), document_(&document) {
    connect(&document.player(), &Player::picture_changed, this, &PathScene::move_ball);
}

bool PathScene::show_path() {
    clear();
    ball_ = nullptr;
    const TargetTrack* const track = document_->chosen_track();
    std::vector<std::vector<Vector3>> stretches(1);
    Eigen::AlignedBox3d bounds;
    for (std::size_t frame = 0; track != nullptr && frame < track->points.size(); ++frame) {
        if (const auto& position = track->points[frame].position) {
            stretches.back().push_back(position->lps_mm);
            bounds.extend(position->lps_mm);
        } else {
            stretches.emplace_back();
        }
    }
    if (bounds.isEmpty()) {
        return false;
    }
    std::erase_if(stretches, [](const auto& stretch) { return stretch.size() < 2; });
    const Vector3 size_mm = bounds.sizes().cwiseMax(0.1);
    add_lines(stretches, colours::blue, 1.5);
    add_outline(Grid::centred({1, 1, 1}, size_mm, bounds.center()), QColor(80, 88, 100));
    set_title(formatted("3D path: {:.1f} mm L–R, {:.1f} mm A–P, {:.1f} mm S–I", size_mm.x(), size_mm.y(), size_mm.z()));
    if (std::exchange(framed_mm_, size_mm.norm()) != size_mm.norm()) {
        reset_camera(1);
    }
    ball_ = &add_ball(size_mm.norm() / 30, colours::yellow);
    move_ball();
    return true;
}

void PathScene::move_ball() {
    const TargetTrack* const track = document_->chosen_track();
    if (ball_ == nullptr || track == nullptr) {
        return;
    }
    const auto& position = track->points[document_->player().shown_frame()].position;
    ball_->SetVisibility(position ? 1 : 0);
    if (position) {
        ball_->SetPosition(Vector3(position->lps_mm).data());
    }
    redraw();
}

}  // namespace conetrack
