#pragma once

#include <QLineF>
#include <QObject>
#include <QTimer>
#include <limits>
#include <memory>
#include <optional>

#include "gui/models/plane.h"
#include "gui/models/shown_volume.h"
#include "gui/models/transfer_function.h"

namespace conetrack {

/// What a drag in a slice does.
enum class Tool : std::uint8_t { crosshair, contrast, ruler, statistics, region };

struct Measurement {
    Tool tool;
    Anatomical view;
    QLineF drag_mm;
};

/// What the four views of a volume share. It holds a volume or phases, or else just three slices of a preview.
class VolumeModel : public QObject {
    Q_OBJECT

public:
    VolumeModel();
    ~VolumeModel() override;

    void show(ShownPhases phases, const ValueScale& scale);

    /// `slices` may be on a coarser grid than `grid`, in which the cursor steps.
    void show(const Slices& slices, const Grid& grid, const ValueScale& scale);

    [[nodiscard]] bool is_empty() const { return grid_.voxels() == 0; }
    [[nodiscard]] const Grid& grid() const { return grid_; }
    [[nodiscard]] std::shared_ptr<const ShownVolume> volume() const;
    [[nodiscard]] const ValueScale& scale() const { return scale_; }
    [[nodiscard]] Plane plane(Anatomical view) const { return {view, grid_}; }
    [[nodiscard]] const Picture& picture(Anatomical view) const { return pictures_.at(static_cast<std::size_t>(view)); }
    [[nodiscard]] const Histogram& histogram() const { return histogram_; }

    [[nodiscard]] int phase_count() const { return phases_ ? static_cast<int>(phases_->size()) : 1; }
    [[nodiscard]] int phase() const { return phase_; }
    void set_phase(int phase);
    [[nodiscard]] bool is_playing() const { return timer_.isActive(); }
    void set_playing(bool playing);

    [[nodiscard]] const Vector3& cursor_mm() const { return cursor_mm_; }
    void set_cursor(const Vector3& point_mm);
    void step(Anatomical view, int slices);

    /// The place and the value of a point in one view.
    [[nodiscard]] QString probe(Anatomical view, const QPointF& flat_mm) const;
    [[nodiscard]] QString value_text(double value) const;

    [[nodiscard]] const Contrast& contrast() const { return contrast_; }
    void set_contrast(const Contrast& contrast);
    void fit_contrast();

    [[nodiscard]] const TransferFunction& transfer() const { return transfer_; }
    void set_transfer(TransferFunction transfer);

    [[nodiscard]] Tool tool() const { return tool_; }
    void set_tool(Tool tool);

    [[nodiscard]] const std::optional<Measurement>& measurement() const { return measurement_; }
    void set_measurement(const std::optional<Measurement>& measurement);

Q_SIGNALS:
    void pictures_changed();
    void phase_changed();
    void cursor_changed();
    void contrast_changed();
    void transfer_changed();
    void tool_changed();
    void measurement_changed();

private:
    void take(const Slices& slices, const std::vector<float>& stored_sample);
    void take_pictures(const Slices& slices);

    Grid grid_;
    ShownPhases phases_;
    int phase_ = 0;
    QTimer timer_;
    ValueScale scale_;
    std::array<Picture, 3> pictures_;
    std::vector<float> sample_;
    Histogram histogram_;
    Vector3 cursor_mm_ = Vector3::Constant(std::numeric_limits<double>::quiet_NaN());
    Contrast contrast_;
    TransferFunction transfer_;
    bool display_is_chosen_ = false;
    Tool tool_ = Tool::crosshair;
    std::optional<Measurement> measurement_;
};

}  // namespace conetrack
