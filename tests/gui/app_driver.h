#pragma once

#include <gmock/gmock.h>

#include <QLabel>
#include <QTest>
#include <filesystem>
#include <memory>
#include <stdexcept>

#include "gui/models/text.h"
#include "gui/widgets/image_view.h"
#include "gui/widgets/main_window.h"
#include "tests/support/temporary_folder.h"

namespace conetrack {

/// The real window at 1366 x 768, used through mouse and keyboard, in an empty working folder.
/// CONETRACK_SCREENSHOTS names a folder for pictures of its states.
class AppDriver : public testing::Test {
protected:
    void SetUp() override;
    void TearDown() override;

    [[nodiscard]] MainWindow& window() const { return *window_; }
    [[nodiscard]] Session& session() const { return *session_; }
    [[nodiscard]] std::filesystem::path path(const std::string& name) const { return folder_.path() / name; }

    template <class Kind>
    [[nodiscard]] Kind& document() const {
        return dynamic_cast<Kind&>(*session_->document());
    }

    /// One that is in view.
    template <class Widget = QWidget>
    [[nodiscard]] Widget& find(const QString& name) const {
        if (auto* widget = dynamic_cast<Widget*>(visible(name))) {
            return *widget;
        }
        throw std::runtime_error("not in view: " + name.toStdString());
    }
    [[nodiscard]] QWidget* visible(const QString& name) const;

    /// Empty if the label is not in view.
    [[nodiscard]] std::string text(const QString& name) const;

    static void wait_until(const std::function<bool()>& condition);

    /// Until no job runs, and the views have caught up.
    void settle() const;

    void drop(const std::filesystem::path& file) const;
    void click(const QString& name) const;
    void type(const QString& name, const QString& text) const;
    void choose(const QString& name, const QString& choice) const;
    void press(Qt::Key key, Qt::KeyboardModifiers modifiers = {}) const;
    void show_tab(int index) const;
    void answer_file_dialog(const std::filesystem::path& file) const;
    static void drag(QWidget& widget, const QPointF& from, const QPointF& to, Qt::MouseButton button = Qt::LeftButton);
    static void turn_wheel(QWidget& widget, int notches);

    /// In the picture's coordinates.
    static void drag_in(ImageView& view, const QPointF& from, const QPointF& to);

    /// As it is on the screen.
    [[nodiscard]] QImage pixels(const QString& name) const;
    static int count(const QImage& image, const std::function<bool(const QColor&)>& matches);
    void screenshot(const std::string& name) const;

    /// Through the shell, with the command line's program on the path.
    void run_command(const QString& command) const;
    static std::string read_text(const std::filesystem::path& file);

private:
    TemporaryFolder folder_;
    std::unique_ptr<Session> session_;
    std::unique_ptr<MainWindow> window_;
};

}  // namespace conetrack
