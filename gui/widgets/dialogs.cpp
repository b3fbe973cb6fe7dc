#include "gui/widgets/dialogs.h"

#include <QFileDialog>
#include <QMessageBox>
#include <QPushButton>
#include <utility>

namespace conetrack {
namespace {

QFileDialog* file_dialog(QWidget* parent, const QString& title, QFileDialog::FileMode mode, TakePath take) {
    auto* dialog = new QFileDialog(parent, title);
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->setFileMode(mode);
    QObject::connect(
        dialog, &QFileDialog::fileSelected, parent,
        [take = std::move(take)](const QString& file) { take(file.toStdString()); }, Qt::QueuedConnection);
    return dialog;
}

}  // namespace

void ask_for_file(QWidget* parent, const QString& title, TakePath take) {
    file_dialog(parent, title, QFileDialog::ExistingFile, std::move(take))->open();
}

void ask_for_folder(QWidget* parent, const QString& title, TakePath take) {
    file_dialog(parent, title, QFileDialog::Directory, std::move(take))->open();
}

void ask_for_output(QWidget* parent, const QString& title, const QString& name, const QStringList& filters,
                    TakePath take) {
    QFileDialog* dialog = file_dialog(parent, title, QFileDialog::AnyFile, std::move(take));
    dialog->setAcceptMode(QFileDialog::AcceptSave);
    dialog->setNameFilters(filters);
    const auto use_ending = [dialog](const QString& filter) {
        dialog->setDefaultSuffix(filter.section("*.", 1).chopped(1));
    };
    QObject::connect(dialog, &QFileDialog::filterSelected, dialog, use_ending);
    use_ending(filters.front());
    dialog->selectFile(name);
    dialog->open();
}

void ask_about_unsaved(QWidget* parent, const QString& question, const QString& keep_label, std::function<void()> keep,
                       std::function<void()> discard) {
    auto* box = new QMessageBox(QMessageBox::Question, "Unsaved work", question, QMessageBox::Cancel, parent);
    box->setAttribute(Qt::WA_DeleteOnClose);
    const auto offer = [&](const QString& label, QMessageBox::ButtonRole role, std::function<void()> action) {
        QPushButton* choice = box->addButton(label, role);
        choice->setObjectName(label);
        QObject::connect(choice, &QPushButton::clicked, parent, std::move(action), Qt::QueuedConnection);
    };
    offer(keep_label, QMessageBox::AcceptRole, std::move(keep));
    offer("Discard", QMessageBox::DestructiveRole, std::move(discard));
    box->open();
}

}  // namespace conetrack
