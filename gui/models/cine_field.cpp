#include "gui/models/cine_field.h"

#include <algorithm>
#include <utility>

namespace conetrack {

CineField::CineField(Player& player, const std::filesystem::path& sequence,
                     std::shared_ptr<const ProjectionSource> frames)
    : player_(&player), frames_(std::move(frames)) {
    settings_.first = sequence;
    // Lung texture is coarser than particles.
    settings_.window = std::min(player.size().columns, player.size().rows) > 400 ? 64 : 32;
    connect(&player, &Player::picture_changed, this, &CineField::measure);
    connect(&worker_, &Worker::failed, this, [this] { set_on(false); });
}

void CineField::set_on(bool on) {
    is_on_ = on;
    start_afresh();
}

void CineField::set_sizes(int window, int gap) {
    settings_.window = window;
    settings_.gap = gap;
    start_afresh();
}

void CineField::start_afresh() {
    ++round_;
    asked_frame_ = -1;
    field_.reset();
    long_vector_px_ = 1;
    worker_.cancel();
    measure();
    Q_EMIT changed();
}

void CineField::measure() {
    const int first = std::min(player_->shown_frame(), player_->count() - 1 - settings_.gap);
    if (!is_on_ || first < 0 || std::exchange(asked_frame_, first) == first) {
        return;
    }
    const FramePair pair{first, first + settings_.gap};
    worker_.start("Correlating", [this, pair, round = round_, options = settings_.options(), frames = frames_,
                                  kept = device_](const Worker::Context& context) {
        const auto show = [&](int /*first_pair*/, std::span<const MotionField> fields) {
            context.post([this, pair, round, field = fields.front()] {
                if (round == round_) {
                    long_vector_px_ = std::max(long_vector_px_, field.long_vector_px());
                    field_ = field;
                    pair_ = pair;
                    Q_EMIT changed();
                }
            });
        };
        // Each is finished, or a playing cine would show none.
        measure_flow(kept->open({.device = "cpu"}, {}), *frames, {&pair, 1}, options, show, context.unhurried);
    });
}

}  // namespace conetrack
