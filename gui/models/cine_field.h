#pragma once

#include <memory>
#include <optional>

#include "gui/models/player.h"
#include "workflows/flow_job.h"
#include "workflows/kept_device.h"

namespace conetrack {

/// The motion field from the frame that a player shows to a later one. While it is on, it follows the player.
class CineField : public QObject {
    Q_OBJECT

public:
    CineField(Player& player, const std::filesystem::path& sequence, std::shared_ptr<const ProjectionSource> frames);

    [[nodiscard]] bool is_on() const { return is_on_; }
    void set_on(bool on);

    /// As `conetrack flow` takes them.
    [[nodiscard]] const FlowSettings& settings() const { return settings_; }
    void set_sizes(int window, int gap);

    /// Null while it is off, or none is ready. While playing, it may lag the picture.
    [[nodiscard]] const MotionField* field() const { return field_ ? &*field_ : nullptr; }
    [[nodiscard]] FramePair pair() const { return pair_; }

    /// That of the longest vectors so far, so that arrows keep their scale.
    [[nodiscard]] double long_vector_px() const { return long_vector_px_; }

    [[nodiscard]] Worker& worker() { return worker_; }

Q_SIGNALS:
    void changed();

private:
    void start_afresh();
    void measure();

    Player* player_;
    std::shared_ptr<const ProjectionSource> frames_;
    std::shared_ptr<KeptDevice> device_ = std::make_shared<KeptDevice>();  ///< Only jobs touch it.
    FlowSettings settings_;
    bool is_on_ = false;
    int round_ = 0;  ///< Counts the changes of the settings.
    int asked_frame_ = -1;
    std::optional<MotionField> field_;
    FramePair pair_{};
    double long_vector_px_ = 0;
    Worker worker_;
};

}  // namespace conetrack
