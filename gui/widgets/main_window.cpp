#include "gui/widgets/main_window.h"

#include <QActionGroup>
#include <QApplication>
#include <QBuffer>
#include <QClipboard>
#include <QDropEvent>
#include <QMenuBar>
#include <QMessageBox>
#include <QMimeData>
#include <QOpenGLWidget>
#include <QScreen>
#include <QStackedLayout>
#include <QStatusBar>

#include "gui/models/text.h"
#include "gui/widgets/dialogs.h"
#include "gui/widgets/parts.h"
#include "gui/widgets/recon_page.h"
#include "gui/widgets/scene_view.h"
#include "gui/widgets/start_page.h"
#include "gui/widgets/theme.h"
#include "gui/widgets/track_page.h"
#include "gui/widgets/volume_page.h"

namespace conetrack {
namespace {

namespace fs = std::filesystem;

constexpr const char* controls =
    "<table cellspacing=6>"
    "<tr><td><b>Wheel, arrow keys</b><td>Next slice or frame"
    "<tr><td><b>Right-drag, Ctrl-wheel</b><td>Zoom"
    "<tr><td><b>Middle-drag, Shift-drag</b><td>Pan"
    "<tr><td><b>Ctrl-drag</b><td>Window and level"
    "<tr><td><b>Double-click</b><td>Maximise a view, and back"
    "<tr><td><b>F</b><td>Fit the picture to its view"
    "<tr><td><b>Space</b><td>Play or pause</table>";

Page* page_for(Session& session) {
    if (auto* scan = dynamic_cast<ReconDocument*>(session.document())) {
        return new ReconPage(session, *scan);
    }
    if (auto* sequence = dynamic_cast<TrackDocument*>(session.document())) {
        return new TrackPage(session, *sequence);
    }
    if (auto* file = dynamic_cast<VolumeDocument*>(session.document())) {
        return new VolumePage(session, *file);
    }
    return start_page(session);
}

}  // namespace

MainWindow::MainWindow(Session& session) : session_(&session), banner_(new Banner), pages_(new QStackedLayout) {
    setWindowIcon(program_icon());
    setAcceptDrops(true);
    resize(QSize(1500, 920).boundedTo(screen()->availableSize()));
    QWidget* central = column_of({banner_});
    central->layout()->setSpacing(0);
    dynamic_cast<QBoxLayout&>(*central->layout()).addLayout(pages_, 1);
    setCentralWidget(central);
    if (has_opengl()) {
        // Qt would otherwise close the window and open another when the first 3D view appears.
        (new QOpenGLWidget(central))->hide();
    }
    statusBar()->setSizeGripEnabled(false);
    statusBar()->addPermanentWidget(new JobBar(session));
    add_file_menu();
    add_other_menus();

    for (const Worker* worker : {&session.opener(), &picture_writer_}) {
        connect(worker, &Worker::failed, this, [this](const QString& cause) { tell(Severity::error, cause); });
    }
    connect(&session, &Session::asked_to_reopen, this, [this](const fs::path& path, WorkKind kind) {
        leave_document([=, this] { session_->open_as(path, kind); });
    });
    follow(session, &Session::document_changed, this, [this] { show_document(); });
}

QAction* MainWindow::add_action(QMenu* menu, const QString& text, const QKeySequence& keys,
                                std::function<void()> action, std::function<bool()> applies) {
    QAction* added = menu->addAction(text, keys, this, [this, action = std::move(action)] {
        if (QWidget* editor = focusWidget()) {
            editor->clearFocus();  // What has been typed without Enter counts too.
        }
        action();
    });
    added->setObjectName(QString(text).remove('&'));
    if (applies) {
        conditions_.emplace_back(added, std::move(applies));
    }
    return added;
}

void MainWindow::add_file_menu() {
    const auto take = [this](const fs::path& path) { open(path); };
    const auto is_open = [this] { return session_->document() != nullptr; };
    const auto has_settings = [this] { return !page_->result_name().isEmpty(); };
    const auto can_export = [=, this] { return has_settings() && !session_->document()->job().is_busy(); };
    QMenu* menu = menuBar()->addMenu("&File");
    add_action(menu, "&Open a file…", QKeySequence::Open, [=, this] { ask_for_file(this, "Open a file", take); });
    add_action(menu, "Open a &folder…", Qt::CTRL | Qt::SHIFT | Qt::Key_O,
               [=, this] { ask_for_folder(this, "Open a folder", take); });
    QMenu* recent = menu->addMenu("Open &recent");
    follow(*session_, &Session::recent_files_changed, recent, [=, this] {
        recent->clear();
        for (const QString& file : Session::recent_files()) {
            recent->addAction(QString(file).replace("&", "&&"), this, [=] { take(file.toStdString()); });
        }
        recent->setEnabled(!recent->isEmpty());
        recent->addSeparator();
        recent->addAction("Clear the list", this,
                          [this] { QTimer::singleShot(0, session_, &Session::forget_recent_files); });
    });
    QMenu* reopen = menu->addMenu("Open again &as");
    for (const auto& [kind, name] : {std::pair(WorkKind::scan, "Scan"), std::pair(WorkKind::sequence, "Sequence"),
                                     std::pair(WorkKind::volume, "Volume")}) {
        add_action(
            reopen, name, {},
            [this, as = kind] { Q_EMIT session_->asked_to_reopen(session_->document()->input(), as); },
            [=, this, as = kind] { return is_open() && session_->document()->kind() != as; });
    }
    menu->addSeparator();
    add_action(menu, "&Save work…", QKeySequence::Save, [this] { save_work(); }, has_settings);
    add_action(menu, "&Export the result…", Qt::CTRL | Qt::Key_E, [this] { page_->export_result(); }, can_export);
    add_action(
        menu, "Export a re&port…", {}, [this] { page_->export_report(); },
        [=, this] { return can_export() && session_->document()->kind() == WorkKind::sequence; });
    add_action(menu, "Save a scree&nshot…", {}, [this] { save_screenshot(); }, is_open);
    menu->addSeparator();
    add_action(
        menu, "&Close", Qt::CTRL | Qt::Key_W, [this] { leave_document([this] { session_->close(); }); }, is_open);
    add_action(menu, "&Quit", Qt::CTRL | Qt::Key_Q, [this] { close(); });
}

void MainWindow::add_other_menus() {
    const auto has_settings = [this] { return !page_->result_name().isEmpty(); };
    QMenu* edit = menuBar()->addMenu("&Edit");
    edit->addActions({histories_.createUndoAction(this), histories_.createRedoAction(this)});
    edit->actions()[0]->setShortcuts(QKeySequence::Undo);
    edit->actions()[1]->setShortcuts({Qt::CTRL | Qt::SHIFT | Qt::Key_Z, Qt::CTRL | Qt::Key_Y});
    edit->addSeparator();
    add_action(edit, "&Run", Qt::CTRL | Qt::Key_R, [this] { page_->run(); }, has_settings);
    add_action(
        edit, "&Copy as command", Qt::CTRL | Qt::SHIFT | Qt::Key_C,
        [this] {
            QApplication::clipboard()->setText(session_->document()->command());
            tell(Severity::done, "The command is on the clipboard");
        },
        has_settings);

    QMenu* themes = menuBar()->addMenu("&View")->addMenu("&Theme");
    auto* group = new QActionGroup(this);
    for (const QString& name : theme_names()) {
        QAction* choice = group->addAction(add_action(themes, name, {}, [name] { set_theme(name); }));
        choice->setCheckable(true);
        choice->setChecked(name == stored_theme());
    }

    QMenu* help = menuBar()->addMenu("&Help");
    const auto explain = [this](const QString& title, const QString& text) {
        auto* box = new QMessageBox(QMessageBox::NoIcon, title, text, QMessageBox::Close, this);
        box->setAttribute(Qt::WA_DeleteOnClose);
        box->open();
    };
    add_action(help, "&Mouse and keys", QKeySequence::HelpContents, [=] { explain("Mouse and keys", controls); });
    add_action(help, "&About", {}, [=] {
        explain("About ConeTrack", "ConeTrack " CONETRACK_VERSION
                                   " reconstructs cone-beam CT and tracks lung tumours.\n"
                                   "It is research software, not a medical device.");
    });
}

void MainWindow::show_document() {
    if (QWidget* editor = focusWidget(); page_ != nullptr && page_->isAncestorOf(editor)) {
        editor->blockSignals(true);  // Losing the focus would send its text to the last document.
    }
    delete std::exchange(page_, nullptr);
    page_ = page_for(*session_);
    pages_->addWidget(page_);
    connect(page_, &Page::probed, this, [this](const QString& text) { statusBar()->showMessage(text); });
    banner_->hide();
    statusBar()->clearMessage();
    after_saving_ = nullptr;
    if (Document* document = session_->document()) {
        histories_.addStack(&document->history());
        histories_.setActiveStack(&document->history());
        connect(document, &Document::told, this, &MainWindow::tell);
        connect(document, &Document::settings_changed, banner_, &Banner::dismiss_error);
        connect(document, &Document::state_changed, this, &MainWindow::update_actions);
        connect(&document->history(), &QUndoStack::cleanChanged, page_, [this] { update_actions(); });
        connect(document, &Document::saved, this, [this] {
            if (after_saving_) {
                QTimer::singleShot(0, this, std::exchange(after_saving_, nullptr));
            }
        });
    }
    update_actions();
}

void MainWindow::update_actions() {
    for (const auto& [action, applies] : conditions_) {
        action->setEnabled(applies());
    }
    const Document* const document = session_->document();
    setWindowTitle(document != nullptr ? path_text(document->input().filename()) + "[*] – ConeTrack" : "ConeTrack[*]");
    setWindowModified(document != nullptr && document->has_unsaved_work());
}

void MainWindow::tell(Severity severity, const QString& message) {
    if (severity == Severity::done) {
        banner_->dismiss_error();
        statusBar()->showMessage(message);
    } else {
        after_saving_ = severity == Severity::error ? nullptr : after_saving_;
        banner_->tell(severity, message);
    }
}

void MainWindow::leave_document(const std::function<void()>& go) {
    Document* const document = session_->document();
    if (document != nullptr && document->job().is_busy()) {
        ask_about_unsaved(
            this, "A job is still running. Leaving stops it, and its result is lost.", "Keep running", [] {}, go);
    } else if (document != nullptr && document->has_unsaved_work()) {
        const bool is_result = document->has_unsaved_result();
        const auto keep = [=, this] {
            is_result ? page_->export_result() : save_work();
            after_saving_ = go;
            // A dialog that is cancelled leaves the user where they were, also after a later export.
            if (const auto* dialog = qobject_cast<QDialog*>(QApplication::activeModalWidget())) {
                connect(dialog, &QDialog::rejected, this, [this] { after_saving_ = nullptr; });
            }
        };
        ask_about_unsaved(
            this,
            is_result ? "The " + page_->result_name() + " has not been exported." : "The settings have not been saved.",
            is_result ? "Export…" : "Save…", keep, go);
    } else {
        go();
    }
}

void MainWindow::open(const fs::path& path) {
    leave_document([this, path] { session_->open(path); });
}

void MainWindow::save_work() {
    ask_for_output(page_, "Save the settings", page_->result_name() + "-settings", {"ConeTrack settings (*.json)"},
                   [this](const fs::path& file) { session_->document()->save(file); });
}

void MainWindow::save_screenshot() {
    ask_for_output(this, "Save a screenshot", "screenshot", {"PNG (*.png)"},
                   [this, picture = page_->grab().toImage()](const fs::path& file) {
                       picture_writer_.start("Saving", [this, picture, file](const Worker::Context& context) {
                           QBuffer bytes;
                           picture.save(&bytes, "PNG");
                           write_file(file, {bytes.data().constData(), static_cast<std::size_t>(bytes.size())});
                           context.post([this, file] { tell(Severity::done, "Wrote " + path_text(file)); });
                       });
                   });
}

void MainWindow::closeEvent(QCloseEvent* event) {
    Document* const document = session_->document();
    if (may_close_ || document == nullptr || !(document->job().is_busy() || document->has_unsaved_work())) {
        return;
    }
    event->ignore();
    leave_document([this] {
        may_close_ = true;
        close();
    });
}

void MainWindow::dragEnterEvent(QDragEnterEvent* event) {
    if (const QList<QUrl> urls = event->mimeData()->urls(); !urls.isEmpty() && urls.front().isLocalFile()) {
        event->setDropAction(Qt::CopyAction);
        event->accept();
    }
}

void MainWindow::dropEvent(QDropEvent* event) {
    if (const QList<QUrl> urls = event->mimeData()->urls(); !urls.isEmpty()) {
        open(urls.front().toLocalFile().toStdString());
    }
}

}  // namespace conetrack
