#pragma once

#include <memory>
#include <optional>

#include "gui/models/cine_field.h"
#include "gui/models/document.h"
#include "workflows/box_marks.h"
#include "workflows/track_job.h"

namespace conetrack {

/// A sequence, its targets and their track.
class TrackDocument final : public SettingsDocument<TrackSettings> {
public:
    /// What the player draws for one target.
    struct Overlay {
        enum class State : std::uint8_t { drawn, waiting, tracked, lost };

        State state;
        QRectF box_px;
    };

    /// Throws SettingError for malformed boxes.
    TrackDocument(TrackSettings settings, Sequence sequence);

    [[nodiscard]] WorkKind kind() const override { return WorkKind::sequence; }
    [[nodiscard]] std::filesystem::path input() const override { return settings().sequence; }
    [[nodiscard]] bool has_unsaved_result() const override { return tracking_ && !exported_; }

    [[nodiscard]] Player& player() { return player_; }
    [[nodiscard]] CineField& field() { return field_; }
    [[nodiscard]] const Sequence& stored_sequence() const { return sequence_; }
    [[nodiscard]] Sequence sequence() const { return with_settings(sequence_, settings()); }

    /// The settings of the other way are kept, and not used.
    [[nodiscard]] bool uses_plan() const { return uses_plan_; }
    void set_uses_plan(bool uses_plan);
    [[nodiscard]] const QStringList& structures() const { return structures_; }

    [[nodiscard]] std::vector<BoxMark> marks() const { return box_marks(settings()); }
    [[nodiscard]] int target() const { return target_; }

    /// One past the last target stands for a new one.
    void choose_target(int target);

    /// For the chosen target, on the frame that is shown. Once the target has a track, this corrects it from there on.
    void draw_box(const QRectF& box_px);
    void remove_mark(std::size_t index);
    [[nodiscard]] std::vector<Overlay> overlays(int frame) const;

    /// What to do next.
    [[nodiscard]] QString hint() const;
    [[nodiscard]] bool can_track() const;
    void track();
    [[nodiscard]] bool is_up_to_date() const;

    /// Null before there is one. It stays while the settings change.
    [[nodiscard]] const TrackResult* result() const { return tracking_ ? &tracking_->result : nullptr; }
    [[nodiscard]] const TargetTrack* chosen_track() const;

    /// Along the axis with most motion, round the place where the target rests.
    void add_gate();
    void remove_gate();

    /// With a report if `report` is not empty. Tracks first, if need be.
    void export_track(const std::filesystem::path& table, const std::filesystem::path& report);

    /// That of every frame, as CSV.
    void export_field(const std::filesystem::path& table);

private:
    [[nodiscard]] TrackSettings effective_settings() const override;
    [[nodiscard]] QStringList missing_from_plan() const;
    void follow_settings();
    void set_marks(std::vector<BoxMark> marks);
    void take(Tracking tracking, const TrackSettings& settings);

    Sequence sequence_;
    bool uses_plan_;
    int target_ = 0;
    std::filesystem::path structures_of_;
    QStringList structures_;
    std::optional<Tracking> tracking_;
    TrackSettings tracked_with_;
    bool exported_ = false;
    Player player_;
    CineField field_;
};

}  // namespace conetrack
