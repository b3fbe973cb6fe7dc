#include "gui/widgets/track_page.h"

#include <QCheckBox>
#include <QSplitter>

#include "gui/widgets/cine_view.h"
#include "gui/widgets/dialogs.h"
#include "gui/widgets/parts.h"
#include "gui/widgets/path_scene.h"
#include "gui/widgets/theme.h"
#include "gui/widgets/track_plots.h"
#include "gui/widgets/track_sidebar.h"
#include "gui/widgets/transport.h"

namespace conetrack {
namespace {

std::vector<Timeline::Mark> timeline_marks(const TrackDocument& document) {
    std::vector<Timeline::Mark> marks;
    if (const TargetTrack* track = document.chosen_track()) {
        marks.push_back({.first = 0, .last = static_cast<int>(track->points.size()) - 1, .colour = colours::green});
        for (const auto& [first, last] : lost_stretches(*track)) {
            marks.push_back({.first = first, .last = last, .colour = colours::red});
        }
    }
    for (const BoxMark& mark : document.marks()) {
        if (mark.target == document.target() && !document.uses_plan()) {
            marks.push_back({.first = mark.frame, .last = mark.frame, .colour = colours::yellow});
        }
    }
    return marks;
}

QSplitter* splitter(Qt::Orientation orientation, QWidget* first, QWidget* second, int first_share) {
    auto* made = new QSplitter(orientation);
    made->addWidget(first);
    made->addWidget(second);
    made->setChildrenCollapsible(false);
    made->setSizes({100 * first_share, 100 * (100 - first_share)});
    return made;
}

}  // namespace

TrackPage::TrackPage(Session& session, TrackDocument& document) : document_(&document) {
    auto* cine = new CineView(document);
    auto* path = new PathScene(document);
    auto* plots = new TrackPlots(document);
    auto* timeline = new Timeline(document.player());
    timeline->setToolTip("Green is tracked, red is lost, and yellow is a frame with a box of yours");
    QLabel* hint = plain_label({}, "Hint");
    hint->setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Preferred);
    auto* flip = new QCheckBox("Flip");
    flip->setToolTip("Show the last row at the top, as RTK's frames need. Pixel coordinates stay as they are.");
    connect(flip, &QCheckBox::toggled, cine, &CineView::set_flipped);
    flip->setChecked(document.stored_sequence().stack.grid && !document.settings().geometry.empty());

    QPushButton* contrast = button(
        "Fit contrast",
        "Fit black and white to the part that is in view: zoom in on a faint target first. Ctrl-drag adjusts it.",
        [cine] { cine->fit_contrast(); });

    QSplitter* results = splitter(Qt::Vertical, plots, path, 62);
    auto* layout = new QHBoxLayout(this);
    layout->setContentsMargins(0, 4, 6, 2);
    layout->setSpacing(0);
    layout->addWidget(track_sidebar(session, document, *this));
    QWidget* middle = column_of({row_of({hint, contrast, flip}), splitter(Qt::Horizontal, cine, results, 52),
                                 transport(document.player(), timeline, "Frame")});
    dynamic_cast<QBoxLayout&>(*middle->layout()).setStretch(1, 1);
    layout->addWidget(middle, 1);

    connect(cine, &ImageView::hovered, this, [=, this](const QPointF& point) { Q_EMIT probed(cine->probe(point)); });
    connect(cine, &ImageView::double_clicked, this,
            [=, &document] { results->setHidden(!results->isHidden() || document.chosen_track() == nullptr); });
    connect(path, &SceneView::double_clicked, this, [=] { plots->setHidden(!plots->isHidden()); });
    follow(document, &Document::state_changed, this, [=, &document] {
        hint->setText(document.hint());
        timeline->set_marks(timeline_marks(document));
        results->setHidden(document.chosen_track() == nullptr);
        path->setHidden(!path->show_path());
        plots->setHidden(plots->isHidden() && !path->isHidden());
    });
}

void TrackPage::run() {
    if (document_->can_track() && !document_->job().is_busy()) {
        document_->track();
    }
}

void TrackPage::export_result() {
    ask_for_output(this, "Export the track", "track", {"CSV (*.csv)"},
                   [this](const std::filesystem::path& file) { document_->export_track(file, {}); });
}

void TrackPage::export_report() {
    ask_for_output(this, "Export a report", "report", {"HTML (*.html)"}, [this](const std::filesystem::path& file) {
        // A name made from the report's whole name cannot be that of a track which the user exported.
        document_->export_track(std::filesystem::path(file).concat(".csv"), file);
    });
}

}  // namespace conetrack
