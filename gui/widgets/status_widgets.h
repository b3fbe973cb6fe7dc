#pragma once

#include <QFrame>
#include <QLabel>
#include <QProgressBar>
#include <QPushButton>
#include <QTimer>

#include "gui/models/session.h"

namespace conetrack {

/// A message across the top of the window. A warning never covers an error.
class Banner final : public QFrame {
public:
    Banner();

    void tell(Severity severity, const QString& message);

    /// For when the user has moved on. Warnings stay.
    void dismiss_error();

private:
    QLabel* text_;
    Severity severity_ = Severity::warning;
};

/// The progress of whatever the user is waiting for, with the time left and a way to cancel.
class JobBar final : public QWidget {
public:
    explicit JobBar(Session& session);

private:
    [[nodiscard]] Worker* busy_worker() const;
    void refresh();

    Session* session_;
    QLabel* text_;
    QProgressBar* bar_;
    QPushButton* cancel_;
    QTimer patience_;  ///< A preview shows its progress only if it takes a while.
};

}  // namespace conetrack
