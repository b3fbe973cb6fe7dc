#include "gui/widgets/projections_tab.h"

#include <QPainter>

#include "core/numbers.h"
#include "gui/models/text.h"
#include "gui/widgets/orbit_scene.h"
#include "gui/widgets/parts.h"
#include "gui/widgets/theme.h"
#include "gui/widgets/transport.h"
#include "gui/widgets/view_grid.h"

namespace conetrack {

/// Its rows are views, with a line at the one that is shown.
class ProjectionsTab::SinogramView final : public ImageView {
public:
    explicit SinogramView(Player& player) : ImageView("Sinogram"), player_(&player) {
        set_aspect(0);
        set_placeholder("Reading every view for the sinogram…");
        setToolTip("One line of every view. The wheel chooses the line, and a click chooses the view.");
        connect(&player, &Player::picture_changed, this, [this] { update(); });
        connect(this, &ImageView::contrast_dragged, &player, &Player::set_contrast);
        connect(this, &ImageView::dragged, &player, [&player](const QLineF& drag) { player.go_to(qRound(drag.y2())); });
    }

protected:
    void paint_overlay(QPainter& painter) const override {
        const double y = widget_from_picture().map(QPointF(0, player_->shown_frame())).y();
        painter.setPen(colours::yellow);
        painter.drawLine(QLineF(0, y, width(), y));
    }

private:
    Player* player_;
};

ProjectionsTab::ProjectionsTab(ReconDocument& document)
    : document_(&document),
      projection_(new FrameView("Projection", document.projections())),
      sinogram_(new SinogramView(document.projections())) {
    auto* grid = new ViewGrid;
    grid->add(projection_, 0, 0);
    grid->add(sinogram_, 1, 0);
    grid->add(new OrbitScene(document), 0, 1, 2);
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins(2, 2, 2, 2);
    layout->addWidget(grid, 1);
    layout->addWidget(transport(document.projections(), new Timeline(document.projections()), "View"));

    connect(projection_, &ImageView::hovered, this,
            [this](const QPointF& point) { Q_EMIT probed(projection_->probe(point)); });
    connect(sinogram_, &ImageView::stepped, this, [this](int steps) {
        line_ = line_ ? std::optional(*line_ + steps) : std::nullopt;
        show_state();
    });
    connect(&document, &Document::state_changed, this, &ProjectionsTab::show_state);
    connect(&document.projections(), &Player::picture_changed, this, &ProjectionsTab::show_state);
}

void ProjectionsTab::showEvent(QShowEvent* /*event*/) {
    document_->read_sinograms();
    show_state();
}

void ProjectionsTab::show_state() {
    if (!isVisible()) {
        return;
    }
    const Player& player = document_->projections();
    ImageView::Captions captions;
    captions.title = "Projection";
    if (const Scan* scan = document_->scan()) {
        const ViewGeometry& view = scan->geometry.views[player.shown_frame()];
        // With the head up, where the rows run along the axis.
        const bool rises = !scan->axis_is_horizontal && view.row_step_mm.dot(scan->orbit.axis()) > 0;
        projection_->set_aspect((rises ? -1 : 1) * view.row_step_mm.norm() / view.column_step_mm.norm());
        captions.scale_unit = "mm at the panel";
        captions.units_a_step = view.column_step_mm.norm();
        captions.title += formatted(" at {:.1f}°",
                                    std::fmod(360 + degrees(std::atan2(view.source_mm.x(), -view.source_mm.y())), 360));
    }
    projection_->set_captions(captions);

    const Sinograms* const sinograms = document_->sinograms();
    if (sinograms == nullptr) {
        return;
    }
    const auto count = static_cast<int>(sinograms->lines.size());
    const int index = line_.emplace(std::clamp(line_.value_or(count / 2), 0, count - 1));
    const int line = sinograms->lines[index];
    const auto [columns, rows] = player.size();
    sinogram_picture_ = {.values = sinograms->images[index], .extent = QRectF(0, -0.5, player.count(), player.count())};
    sinogram_->show_picture(sinogram_picture_, player.contrast());
    captions = {};
    captions.title = formatted("Sinogram of {} {}", sinograms->of_columns ? "column" : "row", line);
    sinogram_->set_captions(captions);
    projection_->set_guides(
        {{.line_px = sinograms->of_columns ? QLineF(line, 0, line, rows - 1) : QLineF(0, line, columns - 1, line),
          .colour = colours::yellow,
          .label = "sinogram"}});
}

}  // namespace conetrack
