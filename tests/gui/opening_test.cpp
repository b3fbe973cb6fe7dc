#include <malloc.h>

#include <QListWidget>
#include <fstream>

#include "datasets/volume_writer.h"
#include "gui/models/recon_document.h"
#include "gui/models/track_document.h"
#include "gui/models/volume_document.h"
#include "gui/widgets/scene_view.h"
#include "tests/gui/app_driver.h"

namespace conetrack {
namespace {

using testing::HasSubstr;

class Opening : public AppDriver {
protected:
    /// Air, with a block of bone that lies left, anterior and superior.
    void write_marker(const std::string& name, const Matrix3& direction) const {
        Volume volume(Grid::centred({40, 44, 48}, {2.5, 2.25, 2}, Vector3::Zero(), direction));
        for (int index = 0; index < std::ssize(volume.values()); ++index) {
            const Vector3 point = volume.grid().position_mm(as_vector({index % 40, index / 40 % 44, index / 40 / 44}));
            volume.values()[index] = (point - Vector3(20, -20, 20)).cwiseAbs().maxCoeff() < 24 ? 1000 : -1000;
        }
        const PendingFile file(path(name));
        write_volume(volume, file);
        file.commit();
    }

    /// The labels of the two edges towards which the view is bright.
    [[nodiscard]] std::string bright_sides(const QString& name) const {
        const QImage image = pixels(name);
        const auto bright = [&](int x, int y, int width, int height) {
            return count(image.copy(x, y, width, height), [](const QColor& colour) { return colour == Qt::white; });
        };
        const int width = image.width() / 2;
        const int height = image.height() / 2;
        const auto& edges = find<ImageView>(name).captions().edges;
        return (edges.at(bright(0, 0, width, 2 * height) > bright(width, 0, width, 2 * height) ? 0 : 1) +
                edges.at(bright(0, 0, 2 * width, height) > bright(0, height, 2 * width, height) ? 2 : 3))
            .toStdString();
    }
};

TEST_F(Opening, LabelsNameTheSidesHoweverAVolumeIsStored) {
    const std::array directions{Matrix3::Identity().eval(), Matrix3{{-1, 0, 0}, {0, -1, 0}, {0, 0, 1}},
                                Matrix3{{0, 0, 1}, {-1, 0, 0}, {0, -1, 0}}, Matrix3{{0, 1, 0}, {1, 0, 0}, {0, 0, 1}}};
    for (const Matrix3& direction : directions) {
        write_marker("marker.mha", direction);
        drop(path("marker.mha"));
        click("Bone contrast");
        type("Level", "0");
        EXPECT_EQ(bright_sides("Axial"), "LA");
        EXPECT_EQ(bright_sides("Coronal"), "LS");
        EXPECT_EQ(bright_sides("Sagittal"), "AS");
        EXPECT_THAT(find<ImageView>("Axial").captions().edges, testing::ElementsAre("R", "L", "A", "P"));
        EXPECT_THAT(find<ImageView>("Sagittal").captions().edges, testing::ElementsAre("A", "P", "S", "I"));
        EXPECT_EQ(document<VolumeDocument>().volume().probe(Anatomical::axial, {30, -10}).section(", ", 0, 1),
                  "L 30.0, A 10.0");
    }
    screenshot("volume");
}

TEST_F(Opening, AVolumeInRtksFrameIsShownTheRightWayRound) {
    run_command(
        "conetrack simulate -o scan --views 90 --panel 96,72 --pitch 4 && conetrack recon scan -o lps.mha && "
        "conetrack recon scan --frame iec -o iec.mha");
    std::vector<Image> slices;
    for (const char* name : {"lps.mha", "iec.mha"}) {
        drop(path(name));
        document<VolumeDocument>().volume().set_cursor({11, 12, 13});
        slices.push_back(document<VolumeDocument>().volume().picture(Anatomical::sagittal).values);
    }
    EXPECT_LT(slices[0].minCoeff(), -900);
    EXPECT_TRUE(slices[0].isApprox(slices[1]));
}

TEST_F(Opening, ABadFileIsNamedAndLosesNothing) {
    screenshot("start");
    write_marker("good.mha", Matrix3::Identity());
    write_file(path("<b>cut.mha"), read_text(path("good.mha")).substr(0, 5000));
    write_file(path("notes.txt"), "not an image");
    write_file(path("broken.json"), "{");
    write_file(path("empty.mp4"), "");
    std::filesystem::create_directory(path("nothing"));
    drop(path("good.mha"));
    const Document* const good = session().document();
    for (const char* name : {"<b>cut.mha", "notes.txt", "broken.json", "empty.mp4", "nothing", "absent.nii"}) {
        drop(path(name));
        EXPECT_THAT(text("Message"), HasSubstr(name));
        EXPECT_EQ(session().document(), good);
        screenshot("error");
        click("Dismiss");
    }
    press(Qt::Key_W, Qt::ControlModifier);
    auto& recent = find<QListWidget>("Recent files");
    ASSERT_EQ(recent.count(), 1);
    screenshot("start-recent");
    QTest::mouseClick(recent.viewport(), Qt::LeftButton, {}, recent.visualItemRect(recent.item(0)).center());
    settle();
    EXPECT_EQ(document<VolumeDocument>().input(), path("good.mha"));
}

TEST_F(Opening, HalfTypedTextCountsForAShortcutAndNotForTheNextFile) {
    run_command("conetrack simulate -o scan --views 90 --panel 96,72 --pitch 4");
    write_marker("marker.mha", Matrix3::Identity());
    drop(path("scan"));
    press(Qt::Key_Shift);
    find("size").setFocus();
    QTest::keyClicks(&find("size"), "48");
    QTest::keyClick(&find("size"), Qt::Key_R, Qt::ControlModifier);
    settle();
    EXPECT_EQ(text("Showing"), "Reconstructed volume");
    EXPECT_EQ(document<ReconDocument>().volume().grid().size[0], 48);
    find("spacing").setFocus();
    QTest::keyClicks(&find("spacing"), "2");
    session().open(path("marker.mha"));
    settle();
    EXPECT_EQ(session().document()->kind(), WorkKind::volume);
}

TEST_F(Opening, TellsScansFromSequencesWithAndWithoutAGeometry) {
    run_command(
        "conetrack simulate -o scan --views 90 --panel 96,72 --pitch 4 --photons 1e5 && "
        "conetrack simulate -o cine --views 200 --arc 0 --breathing --panel 96,96 --photons 1e5");
    const auto kind_of = [&](const char* name) { return static_cast<WorkKind>(identify(path(name)).index()); };
    EXPECT_EQ(kind_of("scan/geometry.xml"), WorkKind::scan);
    EXPECT_EQ(kind_of("cine/ct.mha"), WorkKind::volume);
    for (int round = 0; round < 2; ++round) {
        EXPECT_EQ(kind_of("scan"), WorkKind::scan);
        EXPECT_EQ(kind_of("cine"), WorkKind::sequence);
        run_command("rm -f scan/geometry.xml cine/geometry.xml");
    }
}

TEST_F(Opening, TwoHundredCyclesLeaveMemoryFlat) {
    write_marker("volume.mha", Matrix3::Identity());
    run_command("conetrack simulate -q -o scan --views 40 --panel 48,32 --pitch 8");
    run_command("conetrack simulate -q -o cine --breathing --views 20 --arc 0 --panel 64,64");
    std::filesystem::remove(path("cine/geometry.xml"));
    const auto resident_megabytes = [] {
        malloc_trim(0);
        double all_pages = 0;
        double resident_pages = 0;
        std::ifstream("/proc/self/statm") >> all_pages >> resident_pages;
        return resident_pages * 4096 / 1e6;
    };
    const std::array<std::pair<const char*, WorkKind>, 3> inputs{
        {{"volume.mha", WorkKind::volume}, {"scan", WorkKind::scan}, {"cine/projections.mha", WorkKind::sequence}}};
    double settled = 0;
    for (int cycle = 0; cycle < 200; ++cycle) {
        const auto [name, kind] = inputs.at(cycle % inputs.size());
        session().open_as(path(name), kind);
        wait_until([this] { return session().document() != nullptr; });
        if (cycle % 10 == 0) {  // The others close while their jobs run.
            settle();
        }
        session().close();
        QCoreApplication::sendPostedEvents(nullptr, QEvent::DeferredDelete);
        Worker::wait_for_all();
        settled = cycle == 49 ? resident_megabytes() : settled;
    }
    // A sanitizer holds freed memory back, and looks for leaks itself.
    if (!qEnvironmentVariableIsSet("LSAN_OPTIONS")) {
        EXPECT_LT(resident_megabytes() - settled, 10);
    }
}

TEST_F(Opening, EachSampleIsOneClickAway) {
    click("Thorax scan");
    screenshot("simulating");
    settle();
    EXPECT_EQ(text("Showing"), "Preview");
    screenshot("sample-preview");
    click("Reconstruct");
    settle();
    click("Lung rendering");
    click("Ruler");
    drag_in(find<ImageView>("Axial"), {-110, 12}, {20, 30});
    screenshot("sample-volume");
    show_tab(1);
    wait_until([this] { return document<ReconDocument>().sinograms() != nullptr; });
    screenshot("sample-projections");
    show_tab(2);
    screenshot("sample-geometry");

    for (const char* sample : {"Fluoroscopy", "Fluoroscopy on an arc"}) {
        press(Qt::Key_W, Qt::ControlModifier);
        click("Discard");
        click(sample);
        settle();
        screenshot(std::string("sample-") + sample + "-open");
        auto& sequence = document<TrackDocument>();
        if (!sequence.uses_plan()) {
            drag_in(find<ImageView>("Cine"), {100, 100}, {155, 155});
        }
        click("Track");
        settle();
        EXPECT_THAT(text("Figures"), HasSubstr("360 of 360 frames"));
        click("Gating window");
        sequence.player().go_to(112);
        screenshot(std::string("sample-") + sample);
    }
}

using WithoutOpenGl = Opening;

TEST_F(WithoutOpenGl, SaysSoAndShowsTheSlices) {
    ASSERT_FALSE(has_opengl());
    write_marker("marker.mha", Matrix3::Identity());
    drop(path("marker.mha"));
    EXPECT_THAT(text("No OpenGL"), HasSubstr("need OpenGL"));
    EXPECT_EQ(bright_sides("Axial"), "LA");
    screenshot("no-opengl");
}

}  // namespace
}  // namespace conetrack
