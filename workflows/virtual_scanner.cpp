#include "workflows/virtual_scanner.h"

#include "core/error.h"
#include "datasets/rtk_geometry.h"

namespace conetrack {

VirtualScanner::VirtualScanner(const OrbitSettings& settings) {
    if (settings.panel.size() != 2) {
        throw SettingError("--panel takes two numbers, as COLUMNS,ROWS");
    }
    const GantryPose first{.source_to_axis_mm = settings.sad,
                           .source_to_panel_mm = settings.sdd,
                           .gantry_deg = settings.start_angle,
                           .panel_offset_x_mm = settings.panel_offset};
    poses = settings.geometry.empty() ? circular_orbit(first, settings.views, settings.arc / settings.views)
                                      : read_rtk_geometry(settings.geometry);
    layout = PanelLayout::centred({.columns = settings.panel[0], .rows = settings.panel[1]}, settings.pitch);
    geometry = make_geometry(poses, layout);
    geometry.validate();
}

Volume VirtualScanner::empty_stack() const {
    return Volume({.size = {layout.size.columns, layout.size.rows, geometry.view_count()},
                   .spacing_mm = {layout.steps_mm(0, 0), layout.steps_mm(1, 1), 1},
                   .origin_mm = {layout.first_pixel_mm.x(), layout.first_pixel_mm.y(), 0}});
}

}  // namespace conetrack
