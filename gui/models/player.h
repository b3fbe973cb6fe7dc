#pragma once

#include <QTimer>
#include <memory>
#include <vector>

#include "gui/models/contrast.h"
#include "gui/models/plane.h"
#include "gui/models/worker.h"

namespace conetrack {

/// Steps or plays through a stack of images, which it reads off the interface thread.
class Player : public QObject {
    Q_OBJECT

public:
    explicit Player(std::shared_ptr<const ProjectionSource> frames);
    ~Player() override;

    [[nodiscard]] int count() const { return frames_->shape().views; }
    [[nodiscard]] PanelSize size() const { return frames_->shape().panel; }

    /// Without them, it plays 10 frames a second.
    void set_times(std::vector<double> times_s) { times_s_ = std::move(times_s); }
    [[nodiscard]] const std::vector<double>& times_s() const { return times_s_; }

    /// The one asked for. `shown_frame` follows when it has been read.
    [[nodiscard]] int frame() const { return frame_; }
    [[nodiscard]] int shown_frame() const { return shown_frame_; }
    [[nodiscard]] const Picture& picture() const { return picture_; }
    void go_to(int frame);

    [[nodiscard]] bool is_playing() const { return timer_.isActive(); }
    void set_playing(bool playing);

    [[nodiscard]] const Contrast& contrast() const { return contrast_; }
    void set_contrast(const Contrast& contrast);

    [[nodiscard]] Worker& reader() { return reader_; }

Q_SIGNALS:
    void moved();
    void picture_changed();

private:
    void read(int frame);
    void tick();
    [[nodiscard]] double time_of(int frame) const { return times_s_.empty() ? frame / 10.0 : times_s_[frame]; }

    std::shared_ptr<const ProjectionSource> frames_;
    std::vector<double> times_s_;
    int frame_ = 0;
    int shown_frame_ = 0;
    Picture picture_;
    Contrast contrast_;
    QTimer timer_;
    Stopwatch playing_;
    double started_at_s_ = 0;
    Worker reader_;
};

}  // namespace conetrack
