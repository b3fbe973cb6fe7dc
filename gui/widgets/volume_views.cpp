#include "gui/widgets/volume_views.h"

#include <QActionGroup>
#include <QToolBar>

#include "gui/widgets/display_panel.h"
#include "gui/widgets/motion_views.h"
#include "gui/widgets/parts.h"
#include "gui/widgets/slice_view.h"
#include "gui/widgets/view_grid.h"
#include "gui/widgets/volume_scene.h"

namespace conetrack {
namespace {

struct ToolText {
    Tool tool;
    const char* name;
    const char* tip;
};

constexpr std::array tools{
    ToolText{Tool::crosshair, "Crosshair", "Click or drag to move the crosshair"},
    ToolText{Tool::contrast, "Contrast",
             "Drag across for the window, and up or down for the level. Ctrl-drag always does this"},
    ToolText{Tool::ruler, "Ruler", "Drag a line for its length in mm and its profile"},
    ToolText{Tool::statistics, "Statistics", "Drag a box for the mean and the spread within it"},
    ToolText{Tool::region, "Finer region", "Drag a box to reconstruct just that region, with smaller voxels"}};

QToolBar* tool_bar(VolumeModel& model, bool offers_region) {
    auto* bar = new QToolBar;
    bar->setSizePolicy(QSizePolicy::Fixed, QSizePolicy::Fixed);
    auto* group = new QActionGroup(bar);
    for (const auto& [tool, name, tip] : std::span(tools).first(tools.size() - (offers_region ? 0 : 1))) {
        QAction* action = group->addAction(bar->addAction(name, &model, [&model, tool] { model.set_tool(tool); }));
        action->setCheckable(true);
        action->setToolTip(tip);
        bar->widgetForAction(action)->setObjectName(name);
        follow(model, &VolumeModel::tool_changed, action,
               [&model, action, tool] { action->setChecked(model.tool() == tool); });
    }
    return bar;
}

}  // namespace

VolumeViews::VolumeViews(VolumeModel& model, bool offers_region, QWidget* foot) : status_(faint_label({}, "Showing")) {
    auto* grid = new ViewGrid;
    for (const Anatomical view : {Anatomical::axial, Anatomical::coronal, Anatomical::sagittal}) {
        const SliceView* slice = grid->add(new SliceView(model, view), view == Anatomical::axial ? 0 : 1,
                                           view == Anatomical::sagittal ? 1 : 0);
        connect(slice, &ImageView::hovered, this, [this, &model, view](const QPointF& point) {
            Q_EMIT probed(model.is_empty() ? QString() : model.probe(view, point));
        });
        connect(slice, &SliceView::region_drawn, this,
                [this, view](const QRectF& region) { Q_EMIT region_drawn(view, region); });
    }
    grid->add(new VolumeScene(model), 0, 1);

    QToolBar* bar = tool_bar(model, offers_region);
    bar->addSeparator();
    bar->addAction("Fit", this, [this] { std::ranges::for_each(findChildren<SliceView*>(), &ImageView::fit); })
        ->setToolTip("Undo zooming and panning (F)");
    status_->setAlignment(Qt::AlignRight | Qt::AlignVCenter);
    QWidget* panel = display_panel(model);
    follow(model, &VolumeModel::pictures_changed, panel, [&model, panel] { panel->setEnabled(!model.is_empty()); });

    auto* layout = new QHBoxLayout(this);
    layout->setContentsMargins(2, 0, 0, 2);
    layout->setSpacing(0);
    QWidget* middle = column_of({row_of({bar, status_}), grid, phase_bar(model)});
    dynamic_cast<QBoxLayout&>(*middle->layout()).setStretch(1, 1);
    if (foot != nullptr) {
        middle->layout()->addWidget(foot);
    }
    middle->layout()->setSpacing(0);
    layout->addWidget(middle, 1);
    layout->addWidget(panel);
}

void VolumeViews::set_status(const QString& status, const QString& placeholder) {
    status_->setText(status);
    for (SliceView* slice : findChildren<SliceView*>()) {
        slice->set_placeholder(placeholder);
    }
}

}  // namespace conetrack
