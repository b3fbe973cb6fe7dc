#include <QDoubleSpinBox>
#include <QSignalSpy>
#include <fstream>

#include "datasets/planning_files.h"
#include "datasets/volume_file.h"
#include "gui/models/recon_document.h"
#include "tests/gui/app_driver.h"

namespace conetrack {
namespace {

using testing::HasSubstr;

class CorrectionsWindow : public AppDriver {
protected:
    /// In the folder "scan", by the command-line tests' own writers.
    void write_scan(const QString& call) const {
        run_command("PYTHONDONTWRITEBYTECODE=1 PYTHONPATH='" SCAN_WRITERS_FOLDER "' '" PYTHON_PROGRAM
                    "' -c 'from scanners import *; " +
                    call + "'");
    }

    [[nodiscard]] ReconDocument& scan() const { return document<ReconDocument>(); }

    [[nodiscard]] Image axial() const {
        settle();
        return scan().volume().picture(Anatomical::axial).values;
    }
};

TEST_F(CorrectionsWindow, AScannersFolderNeedsOnlyADrop) {
    write_scan("truebeam(Rig())");
    for (const char* part : {"scan/Scan.xml", "scan/Acquisitions/71/Proj_00003.xim", "scan"}) {
        drop(path(part));
        EXPECT_THAT(text("Scan summary"), HasSubstr("Varian TrueBeam (XIM), 90 views")) << part;
    }
    EXPECT_THAT(text("Scan summary"), HasSubstr("Patient HFS, assumed"));
    EXPECT_THAT(text("Notes"), HasSubstr("patient position: HFS"));
    scan().volume().set_cursor({20, -12, 9});
    settle();
    EXPECT_NEAR(scan().volume().picture(Anatomical::axial).at({20, -12}).value_or(0), 2000, 50);
    show_tab(2);
    screenshot("scanner-geometry");
    choose("patient-position", "HFP");
    settle();
    EXPECT_NEAR(scan().volume().picture(Anatomical::axial).at({-20, 12}).value_or(0), 2000, 50);
    EXPECT_THAT(text("Notes"), testing::Not(HasSubstr("patient position")));
}

TEST_F(CorrectionsWindow, ADicomRotationIsAScan) {
    write_scan("angiography(Rig())");
    drop(path("scan/run.dcm"));
    EXPECT_THAT(text("Scan summary"), HasSubstr("DICOM XA, 90 views"));
}

TEST_F(CorrectionsWindow, AFoundAxisIsShownAndKeptWhenOneOfItsValuesIsChanged) {
    write_scan("skyscan(Rig(), arc=-360)");
    drop(path("scan"));
    const Image found = axial();
    EXPECT_NEAR(find<QDoubleSpinBox>("axis-offset").value(), 1.7, 0.1);
    EXPECT_FALSE(scan().settings().input.axis_offset);
    type("axis-tilt", "0.02");
    EXPECT_NEAR(scan().settings().input.axis_offset.value_or(0), 1.7, 0.1);
    EXPECT_TRUE(scan().settings().input.reverse);
    const auto looks_as_found = [&](float tolerance) {
        return size_of(axial()) == size_of(found) && axial().isApprox(found, tolerance);
    };
    EXPECT_TRUE(looks_as_found(0.01F));
    type("axis-offset", "0");
    EXPECT_FALSE(looks_as_found(0.01F));
    click("find-axis");
    EXPECT_TRUE(looks_as_found(1e-5F));
    EXPECT_NEAR(find<QDoubleSpinBox>("axis-offset").value(), 1.7, 0.1);
}

TEST_F(CorrectionsWindow, ThePreviewFollowsTheCorrectionsAndTheSeriesMatchesIt) {
    write_scan("obi(Rig())");
    drop(path("scan"));
    const Image plain = axial();
    click("Corrections");
    click("rings");
    type("hardening", "0.02");
    type("scatter", "0.1");
    const Image corrected = axial();
    const Eigen::Index middle = plain.rows() / 2;
    EXPECT_GT(corrected(middle, middle), plain(middle, middle) + 60);
    click("Water is here");
    const Image calibrated = axial();
    EXPECT_NEAR(calibrated(middle, middle), 0, 5);
    screenshot("corrections");

    press(Qt::Key_E, Qt::ControlModifier);
    answer_file_dialog(path("series.dcm"));
    run_command(scan().command() + " --hu");
    const Volume series = read_planning_ct(path("series.dcm")).values;
    const Volume file = read_volume(path("result.nii"));
    const int z = nearest_voxel(file.grid(), scan().volume().cursor_mm())[2];
    EXPECT_LT((slice_of(series, 2, z) - slice_of(file, 2, z)).abs().maxCoeff(), 0.51);
    EXPECT_LT((slice_of(series, 2, z) - calibrated).abs().maxCoeff(), 2);
    drop(path("series.dcm"));
    EXPECT_EQ(session().document()->kind(), WorkKind::volume);
}

TEST_F(CorrectionsWindow, AFrameThatCannotBeReadIsReportedOnce) {
    write_scan("cone_vec(Rig())");
    drop(path("scan"));
    std::ofstream(path("scan/view7.tif")) << "damaged";
    const QSignalSpy failures(&scan().projections().reader(), &Worker::failed);
    scan().projections().go_to(7);
    QTest::qWait(300);
    settle();
    EXPECT_EQ(failures.size(), 1);
    EXPECT_THAT(text("Message"), HasSubstr("view7.tif"));
}

}  // namespace
}  // namespace conetrack
