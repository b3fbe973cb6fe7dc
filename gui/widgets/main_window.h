#pragma once

#include <QMainWindow>
#include <QUndoGroup>
#include <functional>
#include <vector>

#include "gui/widgets/page.h"
#include "gui/widgets/status_widgets.h"

class QStackedLayout;

namespace conetrack {

class MainWindow final : public QMainWindow {
public:
    /// The session must outlive the window.
    explicit MainWindow(Session& session);

protected:
    void closeEvent(QCloseEvent* event) override;
    void dragEnterEvent(QDragEnterEvent* event) override;
    void dropEvent(QDropEvent* event) override;

private:
    void add_file_menu();
    void add_other_menus();

    /// It is enabled while `applies` holds.
    QAction* add_action(QMenu* menu, const QString& text, const QKeySequence& keys, std::function<void()> action,
                        std::function<bool()> applies = {});
    void show_document();
    void update_actions();
    void tell(Severity severity, const QString& message);

    /// Calls `go` once nothing would be lost, or the user has accepted the loss.
    void leave_document(const std::function<void()>& go);
    void open(const std::filesystem::path& path);
    void save_work();
    void save_screenshot();

    Session* session_;
    Banner* banner_;
    QStackedLayout* pages_;
    Page* page_ = nullptr;
    QUndoGroup histories_;
    std::vector<std::pair<QAction*, std::function<bool()>>> conditions_;
    std::function<void()> after_saving_;
    bool may_close_ = false;
    Worker picture_writer_;
};

}  // namespace conetrack
