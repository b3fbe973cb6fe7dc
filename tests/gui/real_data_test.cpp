#include <QDoubleSpinBox>

#include "gui/models/recon_document.h"
#include "gui/models/track_document.h"
#include "gui/models/volume_document.h"
#include "tests/gui/app_driver.h"

namespace conetrack {
namespace {

class RealData : public AppDriver {
protected:
    void SetUp() override {
        AppDriver::SetUp();
        if (data_folder().empty()) {
            GTEST_SKIP() << "CONETRACK_TEST_DATA does not name the folder of real data";
        }
    }

    static std::filesystem::path data_folder() { return qEnvironmentVariable("CONETRACK_TEST_DATA").toStdString(); }
};

TEST_F(RealData, TheCylinderComesIntoFocusByItself) {
    drop(data_folder() / "cylinder-scan" / "proj");
    screenshot("cylinder-form");
    type("sad", "308.7");
    type("sdd", "457.7");
    type("pitch", "0.37026");
    type("arc", "-360");
    choose("axis", "right");
    screenshot("cylinder-form-filled");
    click("Show slices");
    settle();
    auto& scan = document<ReconDocument>();
    scan.volume().set_cursor({0, 0, 18});
    const auto contrast = [&] {
        settle();
        const Image middle = scan.volume().picture(Anatomical::axial).values.block(60, 60, 210, 210);
        return (middle - middle.mean()).square().mean();
    };
    choose("filter", "hann");
    const float sharp = contrast();
    EXPECT_NEAR(find<QDoubleSpinBox>("axis-offset").value(), 2.2, 0.3);
    screenshot("cylinder-sharp");
    type("axis-offset", "-3");
    EXPECT_GT(sharp, 1.1 * contrast());
    screenshot("cylinder-blurred");
    show_tab(1);
    wait_until([&] { return scan.sinograms() != nullptr; });
    screenshot("cylinder-projections");
}

TEST_F(RealData, TheChestCinesOpacityIsFollowed) {
    drop(data_folder() / "chest-cine" / "1_PA_original.mp4");
    drag_in(find<ImageView>("Cine"), {160, 534}, {216, 590});
    click("Track");
    settle();
    auto& cine = find<ImageView>("Cine");
    const QPointF opacity = cine.widget_from_picture().map(QPointF(188, 562));
    drag(cine, opacity, opacity - QPointF(0, 250), Qt::RightButton);
    click("Fit contrast");
    auto& sequence = document<TrackDocument>();
    for (const int frame : {40, 130, 230}) {
        sequence.player().go_to(frame);
        screenshot(fmt::format("chest-{}", frame));
    }
    const std::vector<TrackPoint>& points = sequence.chosen_track()->points;
    EXPECT_TRUE(
        std::all_of(points.begin(), points.begin() + 60, [](const TrackPoint& point) { return point.px.has_value(); }));
    EXPECT_TRUE(points[230].px);
}

TEST_F(RealData, OneSliceOpensAWholeCt) {
    drop(list_files(data_folder() / "lung-ct" / "ct").front());
    EXPECT_EQ(document<VolumeDocument>().volume().grid().size[2], 99);
    screenshot("ct");
}

}  // namespace
}  // namespace conetrack
