#include "tests/gui/app_driver.h"

#include <QApplication>
#include <QComboBox>
#include <QDropEvent>
#include <QFileDialog>
#include <QLineEdit>
#include <QMimeData>
#include <QProcess>
#include <QSettings>
#include <QTabBar>
#include <QTabWidget>
#include <fstream>

#include "gui/widgets/scene_view.h"
#include "gui/widgets/theme.h"

namespace conetrack {

void AppDriver::SetUp() {
    QSettings().clear();
    set_theme(qEnvironmentVariable("CONETRACK_THEME", "Dark"));
    session_ = std::make_unique<Session>();
    window_ = std::make_unique<MainWindow>(*session_);
    window_->resize(1366, 700);  // Less a title bar and a task bar.
    window_->show();
    ASSERT_TRUE(QTest::qWaitForWindowExposed(window_.get()));
}

void AppDriver::TearDown() {
    EXPECT_EQ(window_->size(), QSize(1366, 700)) << "something needs more room than a small laptop has";
    window_.reset();
    session_.reset();
    Worker::wait_for_all();
}

QWidget* AppDriver::visible(const QString& name) const {
    const QWidget* const modal = QApplication::activeModalWidget();
    const QList<QWidget*> named = (modal != nullptr ? modal : window_.get())->findChildren<QWidget*>(name);
    const auto found = std::ranges::find_if(named, &QWidget::isVisible);
    return found == named.end() ? nullptr : *found;
}

std::string AppDriver::text(const QString& name) const {
    const auto* label = qobject_cast<QLabel*>(visible(name));
    return label != nullptr ? label->text().toStdString() : "";
}

void AppDriver::wait_until(const std::function<bool()>& condition) {
    if (!QTest::qWaitFor(condition, 120000)) {
        throw std::runtime_error("waited in vain");
    }
}

void AppDriver::settle() const {
    QTest::qWait(30);
    wait_until([this] {
        Document* const open = session_->document();
        return !session_->opener().is_busy() &&
               (open == nullptr || !(open->job().is_busy() || open->background().is_busy()));
    });
    QTest::qWait(250);
}

void AppDriver::drop(const std::filesystem::path& file) const {
    QMimeData contents;
    contents.setUrls({QUrl::fromLocalFile(path_text(file))});
    QDragEnterEvent enter(QPointF(300, 300), Qt::CopyAction, &contents, Qt::LeftButton, {});
    QApplication::sendEvent(window_.get(), &enter);
    QDropEvent release({300, 300}, Qt::CopyAction, &contents, Qt::LeftButton, {});
    QApplication::sendEvent(window_.get(), &release);
    settle();
}

void AppDriver::click(const QString& name) const {
    QWidget& widget = find(name);
    EXPECT_TRUE(widget.isEnabled()) << name.toStdString();
    QTest::mouseClick(&widget, Qt::LeftButton, {}, {10, widget.height() / 2});
    QTest::qWait(20);
}

void AppDriver::type(const QString& name, const QString& text) const {
    QWidget& editor = find(name);
    QTest::keyClick(&editor, Qt::Key_A, Qt::ControlModifier);
    QTest::keyClick(&editor, Qt::Key_Delete);
    QTest::keyClicks(&editor, text);
    QTest::keyClick(&editor, Qt::Key_Return);
    settle();
}

void AppDriver::choose(const QString& name, const QString& choice) const {
    auto& box = find<QComboBox>(name);
    const int index = box.findText(choice);
    ASSERT_GE(index, 0);
    while (box.currentIndex() != index) {
        QTest::keyClick(&box, box.currentIndex() < index ? Qt::Key_Down : Qt::Key_Up);
    }
    settle();
}

void AppDriver::press(Qt::Key key, Qt::KeyboardModifiers modifiers) const {
    window_->activateWindow();
    EXPECT_TRUE(QTest::qWaitForWindowActive(window_.get()));
    if (QWidget* focused = window_->focusWidget()) {
        focused->clearFocus();
    }
    QTest::keyClick(window_.get(), key, modifiers);
    QTest::qWait(50);
}

void AppDriver::show_tab(int index) const {
    QTabBar* const bar = find<QTabWidget>("Tabs").tabBar();
    QTest::mouseClick(bar, Qt::LeftButton, {}, bar->tabRect(index).center());
    settle();
}

void AppDriver::answer_file_dialog(const std::filesystem::path& file) const {
    wait_until([] { return qobject_cast<QFileDialog*>(QApplication::activeModalWidget()) != nullptr; });
    EXPECT_TRUE(QTest::qWaitForWindowExposed(QApplication::activeModalWidget()));
    QTest::qWait(200);  // It lists its folder, and then sets the name.
    type("fileNameEdit", path_text(file));
}

void AppDriver::drag(QWidget& widget, const QPointF& from, const QPointF& to, Qt::MouseButton button) {
    constexpr int steps = 8;
    QTest::mousePress(&widget, button, {}, from.toPoint());
    for (int step = 1; step <= steps; ++step) {
        QTest::mouseMove(&widget, QLineF(from, to).pointAt(1.0 * step / steps).toPoint());
        QTest::qWait(5);
    }
    QTest::mouseRelease(&widget, button, {}, to.toPoint());
}

void AppDriver::drag_in(ImageView& view, const QPointF& from, const QPointF& to) {
    drag(view, view.widget_from_picture().map(from), view.widget_from_picture().map(to));
}

void AppDriver::turn_wheel(QWidget& widget, int notches) {
    const QPointF middle = widget.rect().center();
    QWheelEvent event(middle, widget.mapToGlobal(middle), {}, {0, notches * QWheelEvent::DefaultDeltasPerStep}, {}, {},
                      Qt::NoScrollPhase, false);
    QApplication::sendEvent(&widget, &event);
}

QImage AppDriver::pixels(const QString& name) const {
    const QWidget& widget = find(name);
    return window_->grab({widget.mapTo(window_.get(), QPoint()), widget.size()}).toImage().scaled(widget.size());
}

int AppDriver::count(const QImage& image, const std::function<bool(const QColor&)>& matches) {
    int found = 0;
    for (int y = 0; y < image.height(); ++y) {
        for (int x = 0; x < image.width(); ++x) {
            found += matches(image.pixelColor(x, y)) ? 1 : 0;
        }
    }
    return found;
}

void AppDriver::screenshot(const std::string& name) const {
    if (const QString folder = qEnvironmentVariable("CONETRACK_SCREENSHOTS"); !folder.isEmpty()) {
        QTest::qWait(200);
        window_->grab().save(folder + "/" + qt(name) + ".png");
    }
}

void AppDriver::run_command(const QString& command) const {
    QProcess shell;
    QProcessEnvironment environment = QProcessEnvironment::systemEnvironment();
    environment.insert("PATH", COMMAND_LINE_FOLDER ":" + environment.value("PATH"));
    shell.setProcessEnvironment(environment);
    shell.setWorkingDirectory(path_text(folder_.path()));
    shell.start("sh", {"-c", command});
    ASSERT_TRUE(shell.waitForFinished(120000));
    ASSERT_EQ(shell.exitCode(), 0) << shell.readAllStandardError().toStdString();
}

std::string AppDriver::read_text(const std::filesystem::path& file) {
    std::ifstream stream(file);
    return {std::istreambuf_iterator<char>(stream), {}};
}

}  // namespace conetrack

int main(int argc, char** argv) {
    testing::InitGoogleTest(&argc, argv);
    const conetrack::TemporaryFolder home;
    qputenv("XDG_CONFIG_HOME", home.path().c_str());
    qputenv("CONETRACK_CACHE", home.path().c_str());
    conetrack::prepare_opengl();
    QApplication::setAttribute(Qt::AA_DontUseNativeDialogs);
    const QApplication application(argc, argv);
    QApplication::setOrganizationName("conetrack");
    return RUN_ALL_TESTS();
}
