#pragma once

#include <QStringList>
#include <QWidget>
#include <filesystem>
#include <functional>

// None of these waits: each calls back if the user chooses, and not if the parent is gone by then.

namespace conetrack {

using TakePath = std::function<void(const std::filesystem::path&)>;

void ask_for_file(QWidget* parent, const QString& title, TakePath take);
void ask_for_folder(QWidget* parent, const QString& title, TakePath take);

/// Filters are such as "NIfTI (*.nii)". A name with no ending gets the chosen filter's.
void ask_for_output(QWidget* parent, const QString& title, const QString& name, const QStringList& filters,
                    TakePath take);

void ask_about_unsaved(QWidget* parent, const QString& question, const QString& keep_label, std::function<void()> keep,
                       std::function<void()> discard);

inline QStringList volume_file_filters() {
    return {"NIfTI (*.nii)", "Compressed NIfTI (*.nii.gz)", "MetaImage (*.mha)", "NRRD (*.nrrd)", "TIFF (*.tif)"};
}

}  // namespace conetrack
