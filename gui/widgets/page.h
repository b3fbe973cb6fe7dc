#pragma once

#include <QWidget>

#include "gui/models/session.h"

namespace conetrack {

/// The part of the window that shows one document.
class Page : public QWidget {
    Q_OBJECT

public:
    /// What the main result is called, if there is one.
    [[nodiscard]] virtual QString result_name() const { return {}; }

    /// Each asks for a file first.
    virtual void export_result() {}
    virtual void export_report() {}

    virtual void run() {}

Q_SIGNALS:
    /// What lies under the mouse.
    void probed(const QString& text);
};

/// The device, the kernel, its compile time and its throughput.
QWidget* device_panel(Session& session, Document& document);

}  // namespace conetrack
