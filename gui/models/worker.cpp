#include "gui/models/worker.h"

#include <QCoreApplication>
#include <QThreadPool>
#include <new>
#include <utility>

#include "gui/models/text.h"

namespace conetrack {
namespace {

constexpr double report_interval_s = 0.04;

/// Empty if the job passed or was cancelled.
QString failure_of(const Worker::Job& job, const Worker::Context& context) {
    try {
        job(context);
        return {};
    } catch (const Cancelled&) {
        return {};
    } catch (const std::bad_alloc&) {
        return "there is not enough memory";
    } catch (const std::exception& error) {
        return error.what();
    }
}

}  // namespace

Worker::Worker() {
    // A quick job must never queue behind long ones. The work within each is shared out by oneTBB.
    QThreadPool::globalInstance()->setMaxThreadCount(64);
}

Worker::~Worker() {
    *alive_ = false;
    cancel();
}

void Worker::start(const QString& title, Job job) {
    next_ = std::move(job);
    next_title_ = title;
    if (busy_) {
        superseded_.request_stop();
    } else {
        launch();
    }
}

void Worker::cancel() {
    next_ = nullptr;
    superseded_.request_stop();
    cancelled_.request_stop();
}

std::optional<double> Worker::seconds_left() const {
    const double seconds = stage_clock_.seconds();
    return seconds > 0.3 && fraction_ > 0.01 ? std::optional(seconds * (1 - fraction_) / fraction_) : std::nullopt;
}

void Worker::discard(std::shared_ptr<const void> object) {
    QThreadPool::globalInstance()->start([object = std::move(object)]() mutable { object.reset(); });
}

void Worker::wait_for_all() {
    QThreadPool::globalInstance()->waitForDone();
}

Worker::Context Worker::make_context() {
    const auto post = [alive = alive_](std::function<void()> action) {
        QMetaObject::invokeMethod(
            QCoreApplication::instance(),
            [alive, action = std::move(action)] {
                if (*alive) {
                    action();
                }
            },
            Qt::QueuedConnection);
    };
    const auto observer = [this, post, since = std::optional<Stopwatch>()](std::string_view stage,
                                                                           double fraction) mutable {
        if (!since || since->seconds() > report_interval_s) {
            since.emplace();
            post([this, name = qt(stage), fraction] { advance(name, fraction); });
        }
    };
    return {.listener = {
                .progress = Progress(observer, superseded_.get_token()),
                .note = [this, post](const std::string& text) { post([this, text] { Q_EMIT noted(qt(text)); }); },
                .warning = [this, post](const std::string& text) { post([this, text] { Q_EMIT warned(qt(text)); }); }},
            .unhurried = Progress(observer, cancelled_.get_token()),
            .post = post};
}

void Worker::launch() {
    superseded_ = {};
    cancelled_ = {};
    busy_ = true;
    QThreadPool::globalInstance()->start([this, job = std::exchange(next_, nullptr), context = make_context()] {
        context.post([this, failure = failure_of(job, context)] { finish(failure); });
    });
    stage_.clear();
    advance(next_title_, 0);
}

void Worker::finish(const QString& failure) {
    if (next_) {
        launch();
        return;
    }
    busy_ = false;
    Q_EMIT changed();
    if (!failure.isEmpty()) {
        Q_EMIT failed(failure);
    }
}

void Worker::advance(const QString& stage, double fraction) {
    if (stage != stage_ || fraction < fraction_) {
        stage_clock_ = {};
    }
    stage_ = stage;
    fraction_ = fraction;
    Q_EMIT changed();
}

}  // namespace conetrack
