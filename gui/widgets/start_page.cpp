#include "gui/widgets/start_page.h"

#include <QCommandLinkButton>
#include <QDir>
#include <QFileInfo>
#include <QListWidget>

#include "gui/widgets/dialogs.h"
#include "gui/widgets/parts.h"
#include "gui/widgets/theme.h"

namespace conetrack {
namespace {

QWidget* sample_button(Session& session, Sample sample, const QString& name, const QString& description) {
    auto* link = new QCommandLinkButton(name, description);
    link->setObjectName(name);
    link->setIcon({});
    link->setStyleSheet(
        "QCommandLinkButton {border: 1px solid rgba(128, 136, 148, 110); border-radius: 6px; background: "
        "palette(button)}"
        "QCommandLinkButton:hover, QCommandLinkButton:focus {border-color: #3381d8}");
    link->setFixedHeight(9 * link->fontMetrics().height() / 2);
    link->setCursor(Qt::PointingHandCursor);
    link->setSizePolicy(QSizePolicy::Preferred, QSizePolicy::Fixed);
    QObject::connect(link, &QCommandLinkButton::clicked, &session, [&session, sample] { session.open(sample); });
    return link;
}

QWidget* recent_files(Session& session) {
    auto* list = new QListWidget;
    list->setObjectName("Recent files");
    list->setTextElideMode(Qt::ElideMiddle);
    list->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    list->setSpacing(2);
    list->viewport()->setCursor(Qt::PointingHandCursor);
    const auto open = [&session](const QListWidgetItem* item) {
        session.open(item->data(Qt::UserRole).toString().toStdString());
    };
    QObject::connect(list, &QListWidget::itemClicked, &session, open);
    QObject::connect(list, &QListWidget::itemActivated, &session, open);
    QLabel* none = faint_label("What you open will be listed here.");
    none->setAlignment(Qt::AlignTop);
    QWidget* whole = section("Recent", {list, none});
    dynamic_cast<QBoxLayout&>(*whole->layout()).setStretch(1, 1);
    follow(session, &Session::recent_files_changed, list, [=] {
        list->clear();
        for (const QString& file : Session::recent_files()) {
            auto* item = new QListWidgetItem(QFileInfo(file).fileName() + "   in " + QFileInfo(file).path(), list);
            item->setData(Qt::UserRole, file);
        }
        list->setHidden(list->count() == 0);
        none->setHidden(list->count() > 0);
    });
    return whole;
}

}  // namespace

Page* start_page(Session& session) {
    auto* page = new Page;
    auto* icon = new QLabel;
    icon->setPixmap(program_icon().pixmap({64, 64}, page->devicePixelRatio()));
    icon->setFixedWidth(76);
    QWidget* title =
        row_of({icon, column_of({heading("ConeTrack", 2.2),
                                 plain_label("Reconstruct cone-beam CT, and track lung tumours in fluoroscopy.")})});

    const auto open = [&session](const std::filesystem::path& path) { session.open(path); };
    QLabel* invitation = heading("Drop a file or a folder here", 1.3);
    QLabel* formats = faint_label("A scan, a fluoroscopy sequence, a volume, or saved work");
    invitation->setAlignment(Qt::AlignCenter);
    formats->setAlignment(Qt::AlignCenter);
    QWidget* drop = column_of(
        {invitation, formats,
         row_of({nullptr, main_button("Open a file…", "Ctrl+O", [=] { ask_for_file(page, "Open a file", open); }),
                 main_button("Open a folder…", "Ctrl+Shift+O", [=] { ask_for_folder(page, "Open a folder", open); }),
                 nullptr})});
    drop->setObjectName("drop");
    drop->setStyleSheet("#drop {border: 2px dashed rgba(128, 136, 148, 150); border-radius: 10px}");
    drop->layout()->setContentsMargins(20, 34, 20, 34);
    drop->layout()->setSpacing(12);

    QWidget* samples =
        section("Try a simulated sample", {sample_button(session, Sample::scan, "Thorax scan",
                                                         "Reconstruct it, and watch the slices follow the settings"),
                                           sample_button(session, Sample::fixed_sequence, "Fluoroscopy",
                                                         "Draw a box round a breathing tumour, and track it"),
                                           sample_button(session, Sample::rotating_sequence, "Fluoroscopy on an arc",
                                                         "Track the tumour in 3D from a planning CT")});
    auto* choices = new QWidget;
    auto* halves = new QHBoxLayout(choices);
    halves->setContentsMargins({});
    halves->setSpacing(24);
    halves->addWidget(samples, 1);
    halves->addWidget(recent_files(session), 1);

    QWidget* content = column_of(
        {nullptr, title, drop, choices,
         faint_label("ConeTrack " CONETRACK_VERSION " is research software, not a medical device."), nullptr});
    content->layout()->setSpacing(22);
    content->setMaximumWidth(120 * page->fontMetrics().horizontalAdvance('0'));
    (new QHBoxLayout(page))->addWidget(content);
    return page;
}

}  // namespace conetrack
