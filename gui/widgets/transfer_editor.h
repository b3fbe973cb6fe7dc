#pragma once

#include "gui/models/volume_model.h"
#include "gui/widgets/plot.h"

namespace conetrack {

/// The histogram on a logarithmic scale from 0 to 1.
Plot::Line histogram_line(const Histogram& histogram);

/// The volume rendering's opacity and colour, as points over the histogram.
class TransferEditor final : public Plot {
public:
    explicit TransferEditor(VolumeModel& model);

protected:
    void paintEvent(QPaintEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mouseReleaseEvent(QMouseEvent* event) override;
    void mouseDoubleClickEvent(QMouseEvent* event) override;

private:
    void show_function();
    [[nodiscard]] std::optional<std::size_t> point_at(const QPointF& place) const;

    VolumeModel* model_;
    std::optional<std::size_t> held_;
};

}  // namespace conetrack
