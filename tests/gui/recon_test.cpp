#include <QApplication>
#include <QClipboard>
#include <QSlider>
#include <QStatusBar>

#include "datasets/volume_file.h"
#include "gui/models/recon_document.h"
#include "gui/widgets/plot.h"
#include "tests/gui/app_driver.h"

namespace conetrack {
namespace {

using testing::HasSubstr;

class ReconWindow : public AppDriver {
protected:
    void open_scan() const {
        run_command("conetrack simulate -o \"it's a scan\" --views 120 --panel 160,120 --pitch 2.5 --photons 1e5");
        press(Qt::Key_O, Qt::ControlModifier | Qt::ShiftModifier);
        answer_file_dialog(path("it's a scan"));
    }

    [[nodiscard]] ReconDocument& scan() const { return document<ReconDocument>(); }
    [[nodiscard]] VolumeModel& volume() const { return scan().volume(); }
    [[nodiscard]] Image axial() const { return volume().picture(Anatomical::axial).values; }

    static int count_bright(const QImage& image) {
        return count(image, [](const QColor& colour) { return colour.lightness() > 110; });
    }

    void start_long_job() const {
        open_scan();
        type("size", "700");
        click("Reconstruct");
        wait_until([this] { return scan().job().fraction() > 0; });
    }
};

TEST_F(ReconWindow, GoesFromAFolderToTheVolumeThatTheCommandLineMakes) {
    open_scan();
    EXPECT_THAT(text("Scan summary"), HasSubstr("120 views of 160 × 120 pixels: full"));
    EXPECT_THAT(text("Memory need"), HasSubstr("Needs 12 MB"));
    choose("filter", "hann");
    click("hu");
    const Image preview = axial();
    click("Reconstruct");
    settle();
    EXPECT_EQ(text("Showing"), "Reconstructed volume");
    EXPECT_LT((axial() - preview).abs().maxCoeff(), 2);
    EXPECT_THAT(text("Performance"), HasSubstr("voxel updates a second"));

    press(Qt::Key_E, Qt::ControlModifier);
    answer_file_dialog(path("window"));
    press(Qt::Key_S, Qt::ControlModifier);
    answer_file_dialog(path("work"));
    press(Qt::Key_C, Qt::ControlModifier | Qt::ShiftModifier);
    run_command(QApplication::clipboard()->text() + " && conetrack recon --settings work.json");
    const Volume exported = read_volume(path("window.nii"));
    EXPECT_LT(std::ranges::min(exported.values()), -990);
    for (const char* name : {"result.nii", "work.nii"}) {
        EXPECT_TRUE(std::ranges::equal(read_volume(path(name)).values(), exported.values())) << name;
    }
    drop(path("work.json"));
    EXPECT_EQ(scan().settings().method.filter, "hann");
    EXPECT_TRUE(axial().isApprox(preview));
}

TEST_F(ReconWindow, TheSlicesFollowADragWhichUndoTakesBackWhole) {
    open_scan();
    const Image sharp = axial();
    const QImage shown = pixels("Axial");
    auto& slider = find<QSlider>("cutoff slider");
    drag(slider, QPointF(slider.width() - 5, slider.height() / 2.0),
         QPointF(slider.width() / 4.0, slider.height() / 2.0));
    settle();
    const double cutoff = scan().settings().method.cutoff;
    EXPECT_NEAR(cutoff, 0.27, 0.05);
    EXPECT_NE(pixels("Axial"), shown);
    run_command(scan().command());
    const Volume last = read_volume(path("result.nii"));
    const Image expected = slice_of(last, 2, nearest_voxel(last.grid(), volume().cursor_mm())[2]) * 50000 - 1000;
    EXPECT_LT((axial() - expected).abs().maxCoeff(), 2);

    press(Qt::Key_Z, Qt::ControlModifier);
    settle();
    EXPECT_TRUE(axial().isApprox(sharp));
    EXPECT_EQ(slider.value(), slider.maximum());
    press(Qt::Key_Y, Qt::ControlModifier);
    EXPECT_EQ(scan().settings().method.cutoff, cutoff);
}

TEST_F(ReconWindow, AFormAsksForTheGeometryOfBareImages) {
    run_command(
        "conetrack simulate -o scan --views 120 --panel 160,120 --pitch 2.5 --photons 1e5 && rm scan/geometry.xml");
    drop(path("scan"));
    EXPECT_EQ(text("Geometry status"), "Still to give: SAD, SDD.");
    EXPECT_FALSE(find("Show slices").isEnabled());
    type("sad", "1,000");
    EXPECT_THAT(text("Message"), HasSubstr("“SAD” takes one number"));
    type("sad", "1000");
    type("sdd", "150");
    EXPECT_THAT(text("Message"), HasSubstr("“SDD” is less than “SAD”"));
    screenshot("geometry-error");
    type("sdd", " 1500 ");
    EXPECT_EQ(text("Message"), "");
    click("Show slices");
    settle();
    EXPECT_GT(count_bright(pixels("Axial")), 5000);
}

TEST_F(ReconWindow, ViewsAreLinkedAndHaveSlicersHabits) {
    open_scan();
    auto& view = find<ImageView>("Axial");
    const Image coronal = volume().picture(Anatomical::coronal).values;
    drag_in(view, {0, 0}, {-60, 25});
    settle();
    EXPECT_LT((volume().cursor_mm() - Vector3(-60, 25, 0)).norm(), 2);
    EXPECT_FALSE(volume().picture(Anatomical::coronal).values.isApprox(coronal));
    EXPECT_THAT(window().statusBar()->currentMessage().toStdString(),
                testing::MatchesRegex("R [56].*, P 2.* mm: .* HU"));
    const double z_mm = volume().cursor_mm().z();
    turn_wheel(view, 3);
    QTest::keyClick(&view, Qt::Key_Left);
    EXPECT_NEAR(volume().cursor_mm().z() - z_mm, 2 * volume().grid().spacing_mm.z(), 1e-9);

    const QTransform fitted = view.widget_from_picture();
    drag(view, {100, 100}, {140, 110}, Qt::MiddleButton);
    EXPECT_EQ(view.widget_from_picture().map(QPointF()).toPoint(), (fitted.map(QPointF()) + QPointF(40, 10)).toPoint());
    drag(view, {100, 150}, {100, 50}, Qt::RightButton);
    EXPECT_GT(view.widget_from_picture().m11(), 1.5 * fitted.m11());
    QTest::keyClick(&view, Qt::Key_F);
    EXPECT_EQ(view.widget_from_picture(), fitted);
    const int width = view.width();
    QTest::mouseDClick(&view, Qt::LeftButton);
    settle();
    EXPECT_GE(view.width(), 2 * width);
    EXPECT_EQ(visible("Coronal"), nullptr);
    screenshot("maximised");
    QTest::mouseDClick(&view, Qt::LeftButton);
    settle();
    EXPECT_EQ(view.width(), width);
}

TEST_F(ReconWindow, MeasuresAndReconstructsARegion) {
    open_scan();
    auto& view = find<ImageView>("Axial");
    click("Soft tissue contrast");
    const int soft = count_bright(pixels("Axial"));
    click("Lung contrast");
    EXPECT_EQ(volume().contrast(), contrast_presets[0].hu);
    EXPECT_GT(count_bright(pixels("Axial")), soft);
    click("Ruler");
    drag_in(view, {-40, 0}, {40, 60});
    EXPECT_NEAR(qt(text("Measurement")).section(' ', 1, 1).toDouble(), 100, 1.5);
    EXPECT_GT(find<Plot>("Profile").content().lines[0].points.size(), 50);
    click("Statistics");
    const Vector3 tumour_mm = Phantom::tumour().centre_mm;
    const QPointF tumour(tumour_mm.x(), tumour_mm.y());
    volume().set_cursor(tumour_mm);
    settle();
    drag_in(view, tumour - QPointF(5, 5), tumour + QPointF(5, 5));
    std::array<float, 1> truth{};
    Phantom::named("thorax").sample(Grid::centred({1, 1, 1}, Vector3::Ones(), tumour_mm), 0, truth);
    EXPECT_NEAR(qt(text("Measurement")).section(' ', 1, 1).toDouble(), 50000 * truth[0] - 1000, 15);
    screenshot("statistics");

    click("Finer region");
    drag_in(view, {-90, -30}, {-10, 30});
    settle();
    EXPECT_NEAR(volume().grid().spacing_mm.x(), 0.31, 0.02);
    EXPECT_LT((volume().grid().centre_mm() - Vector3(-50, 0, tumour_mm.z())).norm(), 2);
    EXPECT_NEAR(volume().picture(Anatomical::axial).at(tumour).value_or(NAN), 50000 * truth[0] - 1000, 90);
    screenshot("region");
}

TEST_F(ReconWindow, TheRenderingFollowsItsTransferFunction) {
    open_scan();
    click("Reconstruct");
    settle();
    const int bones = count_bright(pixels("3D"));
    EXPECT_GT(bones, 1500);
    click("Soft tissue rendering");
    settle();
    const int body = count_bright(pixels("3D"));
    EXPECT_GT(body, 1.5 * bones);
    auto& editor = find<Plot>("Transfer function");
    for (int index = 1; index < 3; ++index) {
        const TransferPoint point = volume().transfer()[index];
        const QPointF at = editor.widget_from_data().map(QPointF(point.value, point.opacity));
        drag(editor, at, {at.x(), editor.height() - 2.0});
    }
    settle();
    EXPECT_EQ(volume().transfer()[1].opacity, 0);
    EXPECT_LT(count_bright(pixels("3D")), body / 1.5);
}

TEST_F(ReconWindow, ShowsProjectionsSinogramAndOrbit) {
    open_scan();
    show_tab(1);
    wait_until([this] { return scan().sinograms() != nullptr; });
    const QImage first = pixels("Projection");
    auto& sinogram = find<ImageView>("Sinogram");
    drag_in(sinogram, {50, 10}, {50, 30});
    settle();
    EXPECT_EQ(find<ImageView>("Projection").captions().title, "Projection at 90.0°");
    EXPECT_NE(pixels("Projection"), first);
    EXPECT_GT(count_bright(pixels("Sinogram")), 10000);
    EXPECT_GT(count(pixels("Orbit"), [](const QColor& colour) { return colour.red() > 200 && colour.blue() < 100; }),
              500);
}

TEST_F(ReconWindow, AJobLeavesTheWindowFreeAndCanBeCancelled) {
    start_long_job();
    wait_until([this] { return text("Job status").ends_with("left"); });
    screenshot("reconstructing");
    const Image before = axial();
    turn_wheel(find("Axial"), 90);
    wait_until([&] { return size_of(axial()) != size_of(before) || !axial().isApprox(before); });
    EXPECT_TRUE(scan().job().is_busy());
    click("Cancel");
    settle();
    EXPECT_FALSE(scan().has_unsaved_result());
    EXPECT_EQ(text("Message"), "");
    EXPECT_TRUE(find("Reconstruct").isEnabled());
}

TEST_F(ReconWindow, ClosingDuringAJobAsksAndThenStopsIt) {
    start_long_job();
    EXPECT_FALSE(window().close());
    click("Keep running");
    EXPECT_TRUE(scan().job().is_busy());
    window().close();
    click("Discard");
    EXPECT_FALSE(window().isVisible());
}

TEST_F(ReconWindow, ClosingOffersToExportAndStaysIfThatFails) {
    open_scan();
    click("Reconstruct");
    settle();
    for (const char* name : {"volume.docx", "volume.nrrd"}) {
        EXPECT_TRUE(window().isVisible());
        EXPECT_FALSE(window().close());
        click("Export…");
        answer_file_dialog(path(name));
    }
    EXPECT_FALSE(window().isVisible());
    EXPECT_EQ(read_volume(path("volume.nrrd")).grid().size, volume().grid().size);
}

}  // namespace
}  // namespace conetrack
