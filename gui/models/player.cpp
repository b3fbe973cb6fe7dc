#include "gui/models/player.h"

#include <algorithm>
#include <utility>

namespace conetrack {
namespace {

/// From a few frames, since a body is thicker from the side.
Contrast contrast_for(const ProjectionSource& frames) {
    std::vector<float> sample;
    for (int eighths = 0; eighths < 4; ++eighths) {
        try {
            std::ranges::copy(finite_sample(frames.read_as_float(eighths * frames.shape().views / 8)),
                              std::back_inserter(sample));
        } catch (const FileError&) {
            continue;  // It is reported when it is to be shown.
        }
    }
    return Contrast::fitted(sample);
}

}  // namespace

Player::Player(std::shared_ptr<const ProjectionSource> frames) : frames_(std::move(frames)) {
    timer_.setInterval(8);
    connect(&timer_, &QTimer::timeout, this, &Player::tick);
    connect(&reader_, &Worker::failed, this, [this] {
        timer_.stop();
        Q_EMIT moved();
    });
    read(0);
}

Player::~Player() {
    Worker::discard(std::move(frames_));
}

void Player::go_to(int frame) {
    read(std::clamp(frame, 0, count() - 1));
    started_at_s_ = time_of(frame_);
    playing_ = {};
}

void Player::read(int frame) {
    frame_ = frame;
    const bool is_first = picture_.values.size() == 0;
    reader_.start("Reading", [this, frames = frames_, frame, is_first](const Worker::Context& context) {
        context.post([this, frame, image = read_image(*frames, frame),
                      fitted = is_first ? std::optional(contrast_for(*frames)) : std::nullopt]() mutable {
            contrast_ = fitted.value_or(contrast_);
            shown_frame_ = frame;
            picture_ = Picture::of(std::move(image));
            Q_EMIT picture_changed();
        });
    });
    Q_EMIT moved();
}

void Player::set_playing(bool playing) {
    if (playing) {
        timer_.start();
    } else {
        timer_.stop();
    }
    go_to(frame_);
}

void Player::tick() {
    const double now_s = started_at_s_ + playing_.seconds();
    int frame = frame_;
    while (frame + 1 < count() && time_of(frame + 1) <= now_s) {
        ++frame;
    }
    if (frame != frame_) {
        read(frame);
    } else if (frame + 1 == count() && now_s > time_of(frame) + 0.1) {
        go_to(0);
    }
}

void Player::set_contrast(const Contrast& contrast) {
    contrast_ = contrast;
    Q_EMIT picture_changed();
}

}  // namespace conetrack
