#pragma once

#include <QObject>
#include <QString>
#include <functional>
#include <memory>
#include <optional>
#include <stop_token>

#include "core/stopwatch.h"
#include "workflows/job.h"

namespace conetrack {

/// Runs jobs off the interface thread, one at a time. The newest wins: it stops the one that runs, and replaces any
/// that waits. Nothing here waits for a job, not even the destructor, so a job must own what it uses.
class Worker : public QObject {
    Q_OBJECT

public:
    struct Context {
        JobListener listener;
        Progress unhurried;  ///< Stops at `cancel`, but not for a newer job.

        /// Runs its argument on the interface thread, unless the worker is gone by then.
        std::function<void(std::function<void()>)> post;
    };
    using Job = std::function<void(const Context&)>;

    Worker();
    ~Worker() override;

    void start(const QString& title, Job job);
    void cancel();

    [[nodiscard]] bool is_busy() const { return busy_; }
    [[nodiscard]] const QString& stage() const { return stage_; }
    [[nodiscard]] double fraction() const { return fraction_; }
    [[nodiscard]] std::optional<double> seconds_left() const;

    /// Frees a large object on another thread.
    static void discard(std::shared_ptr<const void> object);

    /// For the end of the program, when every worker is gone.
    static void wait_for_all();

Q_SIGNALS:
    void changed();
    void failed(const QString& cause);
    void warned(const QString& text);
    void noted(const QString& text);

private:
    Context make_context();
    void launch();
    void finish(const QString& failure);
    void advance(const QString& stage, double fraction);

    std::shared_ptr<bool> alive_ = std::make_shared<bool>(true);  ///< Only the interface thread looks at it.
    bool busy_ = false;
    Job next_;
    QString next_title_;
    std::stop_source superseded_;
    std::stop_source cancelled_;
    QString stage_;
    double fraction_ = 0;
    Stopwatch stage_clock_;
};

}  // namespace conetrack
