#pragma once

#include <memory>
#include <optional>

#include "gui/models/document.h"
#include "gui/models/found_settings.h"
#include "gui/models/player.h"
#include "gui/models/sinograms.h"
#include "gui/models/volume_model.h"
#include "workflows/preview_job.h"
#include "workflows/recon_job.h"

namespace conetrack {

/// A scan. Its views show a preview that follows the settings, or the volume while that is up to date.
class ReconDocument final : public SettingsDocument<ReconSettings> {
public:
    ReconDocument(ReconSettings settings, ImageStack stack);
    ~ReconDocument() override;

    [[nodiscard]] WorkKind kind() const override { return WorkKind::scan; }
    [[nodiscard]] std::filesystem::path input() const override { return settings().input.scan; }
    [[nodiscard]] bool has_unsaved_result() const override { return result_ && !result_exported_; }
    [[nodiscard]] SettingValue value_in_use(std::string_view name) const override;

    [[nodiscard]] VolumeModel& volume() { return volume_; }

    /// While there is a comparison, this has the volume without its motion compensation, at the same place and
    /// contrast.
    [[nodiscard]] VolumeModel& uncompensated() { return uncompensated_; }
    [[nodiscard]] bool has_comparison() const { return is_up_to_date() && result_->uncompensated; }

    [[nodiscard]] Player& projections() { return projections_; }
    [[nodiscard]] const ImageStack& stack() const { return stack_; }

    /// Null while the geometry is missing or wrong.
    [[nodiscard]] const Scan* scan() const { return prepared_ ? &prepared_->scan : nullptr; }
    [[nodiscard]] const PreparedScan* prepared() const { return prepared_.get(); }

    [[nodiscard]] bool geometry_was_tried() const { return geometry_was_tried_; }

    /// The geometry's settings that are still to be given.
    [[nodiscard]] const QStringList& missing_geometry() const { return missing_geometry_; }

    /// What the views show, in a few words.
    [[nodiscard]] const QString& showing() const { return showing_; }

    /// The size of the volume, and the memory that it needs.
    [[nodiscard]] QString volume_summary() const;

    [[nodiscard]] bool is_up_to_date() const;

    /// An iterative method's estimates are shown as they come. If its job is cancelled, the last becomes the result,
    /// and the settings take its number of iterations.
    void reconstruct();
    [[nodiscard]] bool is_iterating() const { return result_ && result_->is_estimate; }

    /// After each iteration that led to the volume which is shown or on its way.
    [[nodiscard]] const std::vector<double>& residuals() const { return residuals_; }

    /// Reconstructs first, if need be.
    void export_volume(const std::filesystem::path& file);

    /// Sets the grid to a rectangle of one view, at a finer spacing.
    void reconstruct_region(Anatomical view, const QRectF& region_mm);
    void show_whole_field();

    /// Null until it has been asked for and read.
    [[nodiscard]] const Sinograms* sinograms() const { return sinograms_.get(); }
    void read_sinograms();

protected:
    /// Without the other outputs of opened work, which are earlier results too.
    [[nodiscard]] ReconSettings effective_settings() const override;

    /// A change to one of the values that were found together keeps the others, and ends the search.
    [[nodiscard]] Changes completed(Changes changes) const override;

private:
    struct Result {
        ReconSettings settings;
        PreparedScan prepared;
        std::string times_written;  ///< Of the track and the signal.
        ShownPhases shown;
        ShownPhases uncompensated;  ///< Null without a track.
        ReconRecord record;
        Performance performance;
        bool is_estimate;
    };

    void refresh();
    void keep_estimate();

    // These run on another thread, where `document` may be used only in what they post.
    static std::shared_ptr<const Result> compute(ReconDocument* document, const ReconSettings& settings,
                                                 const ImageStack& stack, const Worker::Context& context);
    static void run_preview(ReconDocument* document, PreviewJob& job, const ReconSettings& settings,
                            const Vector3& cursor_mm, const Worker::Context& context);
    void take_scan(std::shared_ptr<const PreparedScan> prepared, const QStringList& missing);
    void take_found(const ReconSettings& asked, const ReconSettings& settled);
    [[nodiscard]] HounsfieldScale scale() const;
    void take_picture(const PreviewPicture& picture, const Grid& grid, const DeviceInfo& device, bool is_draft);
    void take_result(std::shared_ptr<const Result> result);

    std::shared_ptr<PreviewJob> preview_;
    ImageStack stack_;
    std::shared_ptr<const PreparedScan> prepared_;
    FoundSettings found_;
    QStringList missing_geometry_;
    bool geometry_was_tried_ = false;
    QString showing_;
    std::shared_ptr<const Result> result_;
    std::vector<double> residuals_;
    bool result_exported_ = false;
    std::shared_ptr<const Sinograms> sinograms_;
    VolumeModel volume_;
    VolumeModel uncompensated_;
    Player projections_;
    Worker sinogram_reader_;
};

}  // namespace conetrack
