#include "gui/widgets/orbit_scene.h"

#include <vtkActor.h>

#include <cmath>

#include "core/numbers.h"
#include "gui/models/text.h"
#include "gui/widgets/theme.h"

namespace conetrack {
namespace {

std::vector<std::vector<Vector3>> field_of_view(const Scan& scan) {
    constexpr int steps = 48;
    std::vector<std::vector<Vector3>> lines(2);
    for (int step = 0; step <= steps; ++step) {
        const double angle = 2 * pi * step / steps;
        const Vector3 rim = scan.orbit.centre_mm +
                            scan.coverage.radius_mm * scan.orbit.frame * Vector3(std::cos(angle), std::sin(angle), 0);
        const Vector3 up = scan.coverage.half_height_mm * scan.orbit.axis();
        lines[0].emplace_back(rim + up);
        lines[1].emplace_back(rim - up);
        if (step % 6 == 0) {
            lines.push_back({rim + up, rim - up});
        }
    }
    return lines;
}

}  // namespace

OrbitScene::OrbitScene(ReconDocument& document) : SceneView("Orbit", "Orbit"), document_(&document) {
    connect(&document, &Document::state_changed, this, &OrbitScene::show_scan);
    connect(&document.projections(), &Player::picture_changed, this, &OrbitScene::show_scan);
}

void OrbitScene::showEvent(QShowEvent* /*event*/) {
    show_scan();
}

void OrbitScene::show_scan() {
    if (!isVisible()) {
        return;
    }
    clear();
    redraw();
    const Scan* const scan = document_->scan();
    if (scan == nullptr) {
        set_title("The orbit is shown once the geometry is known.");
        return;
    }
    set_title(
        formatted("Orbit (yellow), panel (white), field of view (green) and volume (blue)\nCoverage: {}; {:.0f} mm "
                  "across and {:.0f} mm long",
                  scan->coverage.description(), 2 * scan->coverage.radius_mm, 2 * scan->coverage.half_height_mm));
    std::vector<Vector3> sources(scan->geometry.views.size());
    std::ranges::transform(scan->geometry.views, sources.begin(), &ViewGeometry::source_mm);
    add_lines({sources}, colours::yellow, 2);
    add_lines(field_of_view(*scan), colours::green, 1);
    if (!document_->volume().is_empty()) {
        add_outline(document_->volume().grid(), colours::blue);
    }
    const ViewGeometry& view = scan->geometry.views[document_->projections().shown_frame()];
    const auto [columns, rows] = scan->geometry.panel;
    std::vector<Vector3> panel;
    std::vector<std::vector<Vector3>> rays;
    for (const Vector2& corner :
         {Vector2(0, 0), Vector2(columns, 0), Vector2(columns, rows), Vector2(0, rows), Vector2(0, 0)}) {
        panel.push_back(view.pixel_mm(corner - Vector2::Constant(0.5)));
        rays.push_back({view.source_mm, panel.back()});
    }
    add_lines({panel}, Qt::white, 2);
    add_lines(rays, QColor(110, 116, 128), 1);
    const double radius_mm = scan->orbit.radial_mm(view.source_mm).norm();
    add_ball(radius_mm / 35, colours::yellow).SetPosition(Vector3(view.source_mm).data());
    if (std::abs(std::exchange(framed_mm_, radius_mm) / radius_mm - 1) > 0.15) {
        reset_camera(1.35);
    }
}

}  // namespace conetrack
