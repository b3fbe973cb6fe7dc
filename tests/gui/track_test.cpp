#include <QApplication>
#include <QClipboard>
#include <QListWidget>

#include "datasets/number_table.h"
#include "gui/models/track_document.h"
#include "gui/widgets/plot.h"
#include "tests/gui/app_driver.h"

namespace conetrack {
namespace {

using testing::HasSubstr;

class TrackWindow : public AppDriver {
protected:
    void open_sequence(int arc_deg) {
        run_command(formatted(
            "conetrack simulate -o cine --breathing --views 130 --arc {} --panel 160,160 --photons 1e5", arc_deg));
        if (arc_deg == 0) {
            run_command("rm cine/ct.mha");
        }
        truth_ = read_number_table(path("cine/truth.csv"), {"x_px", "y_px"});
        drop(path("cine/projections.mha"));
        type("fps", "11");
    }

    [[nodiscard]] TrackDocument& sequence() const { return document<TrackDocument>(); }
    [[nodiscard]] QPointF truth_px(int frame) const { return {truth_.at("x_px")[frame], truth_.at("y_px")[frame]}; }

    void draw_box_round(const QPointF& centre_px) const {
        drag_in(find<ImageView>("Cine"), centre_px - QPointF(26, 26), centre_px + QPointF(26, 26));
    }

    void track() const {
        click("Track");
        settle();
    }

    void go_to(int frame) const {
        const auto& plot = find<Plot>("Confidence plot");
        QTest::mouseClick(&find("Confidence plot"), Qt::LeftButton, {},
                          plot.widget_from_data().map(QPointF((frame - 0.5) / 11, 0.5)).toPoint());
        settle();
        ASSERT_EQ(sequence().player().shown_frame(), frame);
    }

    [[nodiscard]] double error_px(int frame, const QPointF& shift_px = {}) const {
        const Vector2 px = sequence().chosen_track()->points[frame].px.value_or(Vector2(1e9, 1e9));
        return QLineF({px.x(), px.y()}, truth_px(frame) + shift_px).length();
    }

    /// Where the green box's lower edge is on the screen.
    [[nodiscard]] bool shows_box_at(int frame) const {
        const QRectF box = find<ImageView>("Cine").widget_from_picture().mapRect(
            QRectF(truth_px(frame) - QPointF(26, 26), QSizeF(52, 52)));
        const QImage edge = pixels("Cine").copy(QRectF(box.left(), box.bottom() - 5, box.width(), 10).toRect());
        return count(edge, [](const QColor& colour) { return colour.green() > colour.red() + 80; }) > box.width() / 2;
    }

private:
    std::map<std::string, std::vector<double>> truth_;
};

TEST_F(TrackWindow, GoesFromABoxToTheTrackThatTheCommandLineMakes) {
    open_sequence(0);
    EXPECT_THAT(text("Hint"), HasSubstr("Drag a box"));
    EXPECT_FALSE(find("Track").isEnabled());
    draw_box_round(truth_px(0));
    screenshot("box");
    track();
    for (int frame = 0; frame < 130; ++frame) {
        EXPECT_LT(error_px(frame), 1.5) << frame;
    }
    EXPECT_TRUE(shows_box_at(0));
    go_to(22);
    EXPECT_TRUE(shows_box_at(22));
    EXPECT_FALSE(shows_box_at(0));
    EXPECT_EQ(visible("Path"), nullptr);

    click("Gating window");
    const auto duty = [this] { return qt(text("Figures")).section("duty cycle: ", 1).chopped(1).toDouble(); };
    const double narrow = duty();
    auto& plot = find<Plot>("y plot");
    const QPointF edge = plot.widget_from_data().map(QPointF(5, sequence().settings().gate_y.at(0) * 0.776));
    drag(plot, edge, {edge.x(), plot.height() - 2.0});
    EXPECT_THAT(narrow, testing::AllOf(testing::Gt(20), testing::Lt(80)));
    EXPECT_GT(duty(), 95);
    press(Qt::Key_Z, Qt::ControlModifier);
    EXPECT_EQ(duty(), narrow);

    click("Export…");
    answer_file_dialog(path("window"));
    click("Report…");
    answer_file_dialog(path("report"));
    EXPECT_THAT(read_text(path("report.html")), HasSubstr(fmt::format("duty cycle</th><td>{:.1f}%", narrow)));
    press(Qt::Key_C, Qt::ControlModifier | Qt::ShiftModifier);
    run_command(QApplication::clipboard()->text());
    EXPECT_THAT(read_text(path("window.csv")), testing::AllOf(HasSubstr("beam_on"), read_text(path("result.csv"))));

    window().findChild<QAction*>("Save a screenshot…")->trigger();
    answer_file_dialog(path("picture"));
    wait_until([this] { return std::filesystem::exists(path("picture.png")); });
    EXPECT_GE(QImage(path_text(path("picture.png"))).width(), 1366);
    drop(path("window.csv.json"));
    EXPECT_EQ(find<QListWidget>("Boxes").count(), 1);
}

TEST_F(TrackWindow, SpacePlaysAndArrowsStep) {
    open_sequence(0);
    press(Qt::Key_Right);
    press(Qt::Key_Right);
    press(Qt::Key_Left);
    EXPECT_THAT(text("Frame"), testing::StartsWith("Frame 1 / 129,  0.09 s"));
    press(Qt::Key_Space);
    wait_until([this] { return sequence().player().shown_frame() > 5; });
    press(Qt::Key_Space);
    EXPECT_FALSE(sequence().player().is_playing());
    QTest::mouseClick(&find("Timeline"), Qt::LeftButton);
    EXPECT_NEAR(sequence().player().frame(), 64.5, 1);
}

TEST_F(TrackWindow, ACorrectionCountsFromItsFrameOn) {
    open_sequence(0);
    draw_box_round(truth_px(0));
    track();
    go_to(60);
    const QPointF shift(6, -4);
    drag_in(find<ImageView>("Cine"), truth_px(60), truth_px(60) + shift);
    EXPECT_EQ(find<QListWidget>("Boxes").count(), 2);
    screenshot("correction");
    track();
    EXPECT_LT(error_px(59), 1.5);
    EXPECT_LT(error_px(60, shift), 2);
    EXPECT_LT(error_px(129, shift), 2);

    click("Add target");
    drag_in(find<ImageView>("Cine"), {110, 20}, {150, 60});
    track();
    EXPECT_EQ(sequence().result()->targets.size(), 2);
    screenshot("two-targets");
    click("Remove box");
    EXPECT_EQ(target_count(sequence().marks()), 1);
}

TEST_F(TrackWindow, LostStretchesAreMarked) {
    open_sequence(0);
    constexpr std::size_t frame_bytes = sizeof(float) * 160 * 160;
    std::string stack = read_text(path("cine/projections.mha"));
    stack.replace(stack.size() - 40 * frame_bytes, 20 * frame_bytes, 20 * frame_bytes, '\0');
    write_file(path("cine/projections.mha"), stack);
    draw_box_round(truth_px(0));
    track();
    EXPECT_THAT(text("Figures"), HasSubstr("110 of 130 frames"));
    const QImage timeline = pixels("Timeline");
    const auto is_red = [&](int frame) {
        return timeline.pixelColor(timeline.width() * frame / 130, timeline.height() - 3).red() > 200;
    };
    EXPECT_TRUE(is_red(100));
    EXPECT_FALSE(is_red(80) || is_red(120));
    go_to(100);
    EXPECT_EQ(sequence().overlays(100).front().state, TrackDocument::Overlay::State::lost);
    screenshot("lost");
}

TEST_F(TrackWindow, APlanGivesAPathIn3d) {
    open_sequence(360);
    type("ct", "");
    EXPECT_EQ(text("Hint"), "Still to choose: CT.");
    type("ct", path_text(path("cine/target.mha")));
    track();
    EXPECT_THAT(text("Message"), HasSubstr("not a CT"));
    type("ct", path_text(path("cine/ct.mha")));
    type("isocenter", "0, 0, 0");
    track();
    for (int frame = 0; frame < 130; ++frame) {
        const auto& position = sequence().chosen_track()->points[frame].position;
        EXPECT_LT(position ? (position->lps_mm - breathing_shift_mm(frame / 11.0)).norm() : HUGE_VAL, 2) << frame;
    }
    EXPECT_GT(count(pixels("Path"), [](const QColor& colour) { return colour.blue() > colour.red() + 100; }), 200);
}

}  // namespace
}  // namespace conetrack
