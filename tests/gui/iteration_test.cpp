#include <QApplication>
#include <QClipboard>

#include "datasets/volume_file.h"
#include "gui/models/recon_document.h"
#include "gui/models/volume_document.h"
#include "gui/widgets/plot.h"
#include "tests/gui/app_driver.h"

namespace conetrack {
namespace {

using testing::HasSubstr;

class IterationWindow : public AppDriver {
protected:
    void simulate() const {
        run_command("conetrack simulate -o scan --views 48 --panel 160,60 --pitch 3 --photons 1e4");
    }

    void expect_the_command_to_make(const std::string& exported) const {
        press(Qt::Key_E, Qt::ControlModifier);
        answer_file_dialog(path(exported));
        press(Qt::Key_C, Qt::ControlModifier | Qt::ShiftModifier);
        run_command(QApplication::clipboard()->text());
        EXPECT_TRUE(std::ranges::equal(read_volume(path("result.nii")).values(), read_volume(path(exported)).values()));
    }

    static double roughness(const VolumeModel& model) {
        const Image& image = model.picture(Anatomical::axial).values;
        return (image.topRows(image.rows() - 1) - image.bottomRows(image.rows() - 1)).abs().mean();
    }
};

TEST_F(IterationWindow, ShowsEstimatesAndKeepsTheLastWhenStopped) {
    simulate();
    drop(path("scan"));
    auto& scan = document<ReconDocument>();
    const double of_fdk = roughness(scan.volume());
    EXPECT_EQ(visible("tv-strength"), nullptr);
    choose("method", "tv");
    type("iterations", "90000");
    EXPECT_EQ(text("Showing"), "Plain FDK preview");
    find<QPushButton>("Reconstruct").click();
    wait_until([&] { return scan.is_iterating(); });
    const Image first = scan.volume().picture(Anatomical::axial).values;
    wait_until([&] { return scan.residuals().size() > 15; });
    EXPECT_THAT(text("Showing"), HasSubstr("Iteration "));
    EXPECT_GT((scan.volume().picture(Anatomical::axial).values - first).abs().maxCoeff(), 20);
    screenshot("iterating");

    click("Stop here");
    settle();
    const auto& points = find<Plot>("Residual").content().lines.at(0).points;
    EXPECT_EQ(points.size(), scan.settings().iteration.iterations);
    EXPECT_LT(points.back().y(), points.front().y());
    EXPECT_TRUE(scan.is_up_to_date());
    EXPECT_THAT(text("Showing"), HasSubstr("Reconstructed volume, after "));
    EXPECT_LT(roughness(scan.volume()), 0.3 * of_fdk);
    expect_the_command_to_make("stopped.nii");
}

TEST_F(IterationWindow, AMethodThatStopsItselfLeavesTheSettings) {
    simulate();
    drop(path("scan"));
    choose("method", "cgls");
    type("denoise", "1");
    click("Reconstruct");
    settle();
    EXPECT_EQ(document<ReconDocument>().settings().iteration.iterations, 0);
    EXPECT_EQ(visible("Stop here"), nullptr);
    expect_the_command_to_make("whole.nii");
    choose("method", "fdk");
    settle();
    EXPECT_EQ(visible("Residual"), nullptr);
}

TEST_F(IterationWindow, DenoisesAVolumeAndKeepsItsUnitAndFrame) {
    simulate();
    run_command("conetrack recon scan --find-water --frame iec -o noisy.mha");
    drop(path("noisy.mha"));
    const auto volume = [this]() -> VolumeModel& { return document<VolumeDocument>().volume(); };
    const double noisy = roughness(volume());
    EXPECT_NE(volume().scale().gain, HounsfieldScale().gain());
    click("Show denoised");
    settle();
    EXPECT_THAT(text("Showing"), HasSubstr("denoised for noise of"));
    EXPECT_LT(roughness(volume()), 0.5 * noisy);
    screenshot("denoised");
    click("Show denoised");
    EXPECT_EQ(roughness(volume()), noisy);

    type("iterations", "3");
    settle();
    const Image shown = volume().picture(Anatomical::axial).values;
    expect_the_command_to_make("smooth.nii");
    for (const char* name : {"smooth.nii", "smooth.nii.json"}) {
        drop(path(name));
        EXPECT_TRUE(volume().picture(Anatomical::axial).values.isApprox(shown)) << name;
    }
}

}  // namespace
}  // namespace conetrack
