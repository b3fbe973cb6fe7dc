#include <QApplication>
#include <QClipboard>
#include <QSlider>
#include <chrono>

#include "datasets/volume_file.h"
#include "gui/models/recon_document.h"
#include "gui/models/track_document.h"
#include "gui/models/volume_document.h"
#include "gui/widgets/plot.h"
#include "tests/gui/app_driver.h"

namespace conetrack {
namespace {

using testing::HasSubstr;

class MotionWindow : public AppDriver {
protected:
    void open_scan() const {
        run_command("conetrack simulate --breathing -o scan --views 440 --panel 192,64 --pitch 3 --photons 3e5");
        session().open_as(path("scan"), WorkKind::scan);
        settle();
        type("size", "60,60,40");
        type("spacing", "1.5");
    }

    /// The tumour's values along the body, from the head down.
    static Eigen::ArrayXf profile(const VolumeModel& model) {
        return model.picture(Anatomical::coronal).values.middleCols(28, 4).rowwise().mean();
    }

    static double middle_mm(const VolumeModel& model) {
        const Eigen::ArrayXf inside = (profile(model) > -350).cast<float>();
        return -1.5 * ((inside * Eigen::ArrayXf::LinSpaced(40, -19.5, 19.5)).sum() / inside.sum());
    }
};

TEST_F(MotionWindow, PlotsTheSignalAndPlaysThePhases) {
    open_scan();
    EXPECT_EQ(visible("Breathing"), nullptr);
    type("phases", "6");
    EXPECT_EQ(find<Plot>("Breathing").content().lines.at(0).points.size(), 440);
    EXPECT_EQ(visible("Phase"), nullptr);
    click("Reconstruct");
    settle();
    VolumeModel& volume = document<ReconDocument>().volume();
    EXPECT_NEAR(middle_mm(volume), -11, 1.5);
    EXPECT_NEAR(find<Plot>("Breathing").content().marked.size(), 10, 1);
    screenshot("phases");
    find<QSlider>("Phase").setValue(3);
    EXPECT_NEAR(middle_mm(volume), 0, 1.5);
    click("Play");
    wait_until([&] { return volume.phase() == 1; });
    click("Play");
    EXPECT_FALSE(volume.is_playing());

    press(Qt::Key_E, Qt::ControlModifier);
    answer_file_dialog(path("phases.nrrd"));
    press(Qt::Key_C, Qt::ControlModifier | Qt::ShiftModifier);
    run_command(QApplication::clipboard()->text());
    EXPECT_TRUE(std::ranges::equal(read_volumes(path("result.nii")).at(5).values(),
                                   read_volumes(path("phases.nrrd")).at(5).values()));
    drop(path("phases.nrrd"));
    EXPECT_EQ(text("Phase number"), "Phase 0 / 5");
    click("Show denoised");
    settle();
    find<QSlider>("Phase").setValue(3);
    EXPECT_NEAR(middle_mm(document<VolumeDocument>().volume()), 0, 1.5);
}

TEST_F(MotionWindow, SetsThePlainVolumeBesideTheCompensatedOne) {
    open_scan();
    run_command(
        "conetrack track scan/projections.mha --fps 11 --geometry scan/geometry.xml --ct scan/ct.mha --target "
        "scan/target.mha -o t.csv");
    type("motion", path_text(path("t.csv")));
    click("Reconstruct");
    settle();
    show_tab(3);
    auto& scan = document<ReconDocument>();
    const auto steepest = [](const Eigen::ArrayXf& values) { return (values.head(39) - values.tail(39)).maxCoeff(); };
    EXPECT_GT(steepest(profile(scan.volume())), 1.3 * steepest(profile(scan.uncompensated())));
    click("Go to the target");
    EXPECT_NEAR(scan.uncompensated().cursor_mm().z(), -4.5, 1.5);
    screenshot("compared");
    turn_wheel(find("Plain coronal"), 2);
    EXPECT_EQ(scan.volume().cursor_mm(), scan.uncompensated().cursor_mm());
    scan.uncompensated().set_contrast({.level = -300, .window = 900});
    EXPECT_EQ(scan.volume().contrast().window, 900);

    std::filesystem::last_write_time(path("t.csv"),
                                     std::filesystem::last_write_time(path("t.csv")) + std::chrono::seconds(1));
    EXPECT_FALSE(scan.is_up_to_date());
}

TEST_F(MotionWindow, DrawsTheFieldOverTheCine) {
    run_command("conetrack simulate --breathing -o cine --views 24 --arc 0 --panel 200,200 --pitch 0.6 --photons 1e6");
    drop(path("cine/projections.mha"));
    auto& cine = document<TrackDocument>();
    const auto coloured = [&] {
        return count(pixels("Cine"),
                     [](const QColor& colour) { return colour.saturation() > 100 && colour.value() > 150; });
    };
    const int without = coloured();
    click("Show the motion field");
    type("Frames apart", "2");
    cine.player().go_to(13);
    wait_until([&] { return cine.field().field() != nullptr && cine.field().pair().first == 13; });
    EXPECT_GT(coloured(), without + 200);
    screenshot("field");
    const double true_px = (breathing_shift_mm(15 / 11.0) - breathing_shift_mm(13 / 11.0)).norm() * 1.5 / 0.6;
    EXPECT_NEAR(cine.field().field()->long_vector_px(), true_px, 0.2 * true_px);

    click("Export the field…");
    answer_file_dialog(path("field.csv"));
    EXPECT_THAT(read_text(path("field.csv")), HasSubstr("\n21,"));
    click("Show the motion field");
    EXPECT_EQ(coloured(), without);
}

}  // namespace
}  // namespace conetrack
