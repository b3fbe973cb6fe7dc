#include "core/geometry.h"

#include <gmock/gmock.h>

#include <limits>

#include "core/error.h"
#include "core/volume.h"
#include "tests/support/scans.h"

namespace conetrack {
namespace {

Vector2 project_iec(const GantryPose& pose, const PanelLayout& layout, const Vector3& point_mm) {
    return make_geometry(std::span(&pose, 1), layout).views[0].project(lps_from_iec() * point_mm);
}

TEST(Geometry, ProjectsAsRtkDoesWithAnOffsetPanel) {
    const GantryPose pose{
        .source_to_axis_mm = 1000, .source_to_panel_mm = 1500, .gantry_deg = 90, .panel_offset_x_mm = -160};
    const Vector2 pixel = project_iec(pose, PanelLayout::centred({.columns = 1024, .rows = 768}, 0.388), {10, 20, 30});
    EXPECT_NEAR(pixel.x(), 806.72, 0.005);
    EXPECT_NEAR(pixel.y(), 461.60, 0.005);
}

TEST(Geometry, ProjectsAsRtkDoesWithEveryTiltAndOffset) {
    const GantryPose pose{.source_to_axis_mm = 1000,
                          .source_to_panel_mm = 1536,
                          .gantry_deg = 30,
                          .out_of_plane_deg = 5,
                          .in_plane_deg = 10,
                          .source_offset_x_mm = 3,
                          .source_offset_y_mm = -4,
                          .panel_offset_x_mm = -115,
                          .panel_offset_y_mm = 2};
    const Vector2 millimetres = project_iec(pose, {.size = {.columns = 2, .rows = 2}}, {10, 20, 30});
    EXPECT_NEAR(millimetres.x(), 109.591606, 1e-6);
    EXPECT_NEAR(millimetres.y(), 37.318993, 1e-6);
}

TEST(Geometry, NamesAViewThatMakesNoSense) {
    ScanGeometry geometry = on_test_panel(circle(4));
    geometry.views[2].source_mm.x() = std::numeric_limits<double>::quiet_NaN();
    EXPECT_THAT([&] { geometry.validate(); }, testing::ThrowsMessage<GeometryError>(testing::HasSubstr("view 2")));
    geometry.views[1].row_step_mm = geometry.views[1].column_step_mm;
    EXPECT_THAT([&] { geometry.validate(); }, testing::ThrowsMessage<GeometryError>(testing::HasSubstr("view 1")));
}

TEST(Grid, IsCentredBetweenItsOuterVoxels) {
    const Grid grid = Grid::centred({4, 3, 1}, {1, 2, 3}, {10, 20, 30});
    EXPECT_EQ(grid.origin_mm, Vector3(8.5, 18, 30));
}

TEST(Volume, RefusesAbsurdSizesBeforeAllocating) {
    EXPECT_THROW(Volume(Grid::centred({100000, 1, 1}, Vector3::Ones())), LimitError);
    EXPECT_THROW(Volume(Grid::centred({16384, 16384, 16384}, Vector3::Ones())), LimitError);
    EXPECT_THROW(Volume(Grid::centred({4, 4, 4}, Vector3::Zero())), SettingError);
}

}  // namespace
}  // namespace conetrack
