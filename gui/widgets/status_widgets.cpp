#include "gui/widgets/status_widgets.h"

#include <cmath>

#include "gui/models/text.h"
#include "gui/widgets/parts.h"
#include "gui/widgets/theme.h"

namespace conetrack {

Banner::Banner() : text_(plain_label({}, "Message")) {
    setObjectName("Banner");
    auto* layout = new QHBoxLayout(this);
    layout->setContentsMargins(12, 4, 6, 4);
    layout->addWidget(text_, 1);
    layout->addWidget(button("Dismiss", "Hide this message", [this] { hide(); }));
    hide();
}

void Banner::tell(Severity severity, const QString& message) {
    if (!isHidden() && severity < severity_) {
        return;
    }
    severity_ = severity;
    const QColor colour = severity == Severity::error ? colours::red : colours::orange;
    setStyleSheet(
        formatted("#Banner {{background: rgba({0}, {1}, {2}, 60); border-left: 5px solid rgb({0}, {1}, {2})}}",
                  colour.red(), colour.green(), colour.blue()));
    constexpr int longest = 600;
    text_->setText(in_plain_words(message.size() > longest ? message.left(longest) + "…" : message));
    show();
}

void Banner::dismiss_error() {
    if (severity_ == Severity::error) {
        hide();
    }
}

JobBar::JobBar(Session& session)
    : session_(&session), text_(new QLabel), bar_(new QProgressBar), cancel_(button("Cancel", "Stop this job", [this] {
          if (Worker* worker = busy_worker()) {
              worker->cancel();
          }
      })) {
    setObjectName("Job");
    text_->setObjectName("Job status");
    bar_->setFixedWidth(200);
    bar_->setTextVisible(false);
    auto* layout = new QHBoxLayout(this);
    layout->setContentsMargins({});
    layout->addStretch(1);
    for (QWidget* part : std::initializer_list<QWidget*>{text_, bar_, cancel_}) {
        layout->addWidget(part);
    }
    QSizePolicy policy = sizePolicy();
    policy.setRetainSizeWhenHidden(true);  // Else every job would resize the views.
    setSizePolicy(policy);

    patience_.setSingleShot(true);
    patience_.setInterval(600);
    connect(&patience_, &QTimer::timeout, this, &JobBar::refresh);
    connect(&session.opener(), &Worker::changed, this, &JobBar::refresh);
    follow(session, &Session::document_changed, this, [this] {
        if (Document* document = session_->document()) {
            connect(&document->job(), &Worker::changed, this, &JobBar::refresh);
            connect(&document->background(), &Worker::changed, this, &JobBar::refresh);
            connect(document, &Document::state_changed, this, [this] { patience_.start(); });
            patience_.start();
        }
        refresh();
    });
}

Worker* JobBar::busy_worker() const {
    Document* const document = session_->document();
    if (session_->opener().is_busy()) {
        return &session_->opener();
    }
    if (document != nullptr && document->job().is_busy()) {
        return &document->job();
    }
    return document != nullptr && document->background().is_busy() && !patience_.isActive() ? &document->background()
                                                                                            : nullptr;
}

void JobBar::refresh() {
    const Worker* const worker = busy_worker();
    setHidden(worker == nullptr);
    if (worker == nullptr) {
        return;
    }
    QString text = worker->stage() + "…";
    if (const auto seconds = worker->seconds_left()) {
        text += *seconds < 90 ? formatted(" about {:.0f} s left", std::ceil(*seconds))
                              : formatted(" about {:.0f} min left", *seconds / 60);
    }
    text_->setText(text);
    constexpr int steps = 1000;
    bar_->setRange(0, worker->fraction() > 0 ? steps : 0);
    bar_->setValue(static_cast<int>(steps * worker->fraction()));
}

}  // namespace conetrack
