#pragma once

#include <QStringList>
#include <functional>
#include <memory>

#include "gui/models/document.h"
#include "workflows/samples.h"

namespace conetrack {

/// The open document, and the way to another. A file that fails to open leaves the present one as it is.
class Session : public QObject {
    Q_OBJECT

public:
    Session();

    [[nodiscard]] Document* document() const { return document_.get(); }
    [[nodiscard]] Worker& opener() { return opener_; }

    void open(const std::filesystem::path& path);
    void open_as(const std::filesystem::path& path, WorkKind kind);
    void open(Sample sample);
    void close();

    /// Newest first.
    static QStringList recent_files();
    void forget_recent_files();

    /// The names that the setting "device" takes here.
    [[nodiscard]] const QStringList& devices() const { return devices_; }

Q_SIGNALS:
    /// The last document still exists during this.
    void document_changed();

    /// From a page, for the window to confirm.
    void asked_to_reopen(const std::filesystem::path& path, conetrack::WorkKind kind);
    void recent_files_changed();
    void devices_changed();

private:
    void open(const std::filesystem::path& remembered, std::function<Work(const JobListener&)> find_work);
    void adopt(std::unique_ptr<Document> document);
    void remember(const std::filesystem::path& path);

    std::unique_ptr<Document> document_;
    QStringList devices_{"auto"};
    Worker opener_;
    Worker device_finder_;
};

}  // namespace conetrack
