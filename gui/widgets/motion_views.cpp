#include "gui/widgets/motion_views.h"

#include <QGridLayout>
#include <QSlider>

#include "gui/models/text.h"
#include "gui/widgets/parts.h"
#include "gui/widgets/plot.h"
#include "gui/widgets/slice_view.h"
#include "gui/widgets/theme.h"

namespace conetrack {
namespace {

Plot::Content signal_content(const PreparedScan& prepared, std::optional<int> bin) {
    const BreathingSignal& signal = *prepared.signal;
    const bool has_heights = !signal.heights.empty();
    Plot::Content content{
        .title = has_heights ? formatted("Breathing, {} towards the head", signal.unit) : "Breathing phase",
        .x_unit = "view",
        .lines = {{.points = {}, .colour = colours::blue}}};
    for (const double value : has_heights ? signal.heights : signal.phases) {
        content.lines[0].points.append({static_cast<double>(content.lines[0].points.size()), value});
    }
    for (const int view : bin ? prepared.bins.views.at(*bin) : std::vector<int>()) {
        if (content.marked.empty() || content.marked.back().second < view - 1) {
            content.marked.emplace_back(view - 0.5, 0);
        }
        content.marked.back().second = view + 0.5;
    }
    return content;
}

}  // namespace

QWidget* phase_bar(VolumeModel& model) {
    QPushButton* play = button("Play", "Run through the phases", [&model] { model.set_playing(!model.is_playing()); });
    auto* slider = new QSlider(Qt::Horizontal);
    slider->setObjectName("Phase");
    slider->setPageStep(1);
    QObject::connect(slider, &QSlider::valueChanged, &model, &VolumeModel::set_phase);
    QLabel* place = plain_label({}, "Phase number");
    place->setWordWrap(false);
    place->setFixedWidth(place->fontMetrics().horizontalAdvance("Phase 00 / 00") + 8);
    QWidget* bar = row_of({play, slider, place});
    bar->hide();
    const auto show = [=, &model] {
        const QSignalBlocker quiet(slider);
        slider->setRange(0, model.phase_count() - 1);
        slider->setValue(model.phase());
        play->setText(model.is_playing() ? "Pause" : "Play");
        place->setText(formatted("Phase {} / {}", model.phase(), model.phase_count() - 1));
        bar->setHidden(model.phase_count() == 1);
    };
    QObject::connect(&model, &VolumeModel::phase_changed, bar, show);
    QTimer::singleShot(0, bar, show);  // Shown before it has a parent, it would be a window.
    return bar;
}

QWidget* signal_plot(ReconDocument& document) {
    auto* plot = new Plot("Breathing");
    plot->setFixedHeight(7 * plot->fontMetrics().height());
    plot->setToolTip("The stripes are the views of the phase that is shown. Click a view for its phase");
    plot->hide();
    const auto has_phases = [&document] {
        return document.prepared() != nullptr && document.prepared()->bins.count() == document.volume().phase_count();
    };
    const auto show = [=, &document] {
        const PreparedScan* const prepared = document.prepared();
        plot->setHidden(prepared == nullptr || !prepared->signal);
        if (prepared != nullptr && prepared->signal) {
            plot->set_content(
                signal_content(*prepared, has_phases() ? std::optional(document.volume().phase()) : std::nullopt));
        }
    };
    QObject::connect(&document, &Document::state_changed, plot, show);
    QObject::connect(&document.volume(), &VolumeModel::phase_changed, plot, show);
    QObject::connect(plot, &Plot::picked, &document, [=, &document](double view) {
        for (int bin = 0; has_phases() && bin < document.volume().phase_count(); ++bin) {
            if (std::ranges::binary_search(document.prepared()->bins.views[bin], qRound(view))) {
                document.volume().set_phase(bin);
            }
        }
    });
    return plot;
}

Page* comparison_tab(ReconDocument& document) {
    auto* page = new Page;
    auto* layout = new QGridLayout(page);
    layout->setContentsMargins(2, 4, 2, 2);
    layout->setSpacing(2);
    int column = 0;
    for (const auto& [title, model] :
         {std::pair("Plain", &document.uncompensated()), {"Compensated", &document.volume()}}) {
        layout->addWidget(heading(title), 0, column);
        int row = 1;
        for (const Anatomical view : {Anatomical::coronal, Anatomical::sagittal}) {
            auto* slice = new SliceView(*model, view);
            slice->setObjectName(title + (" " + name_of(view).toLower()));
            QObject::connect(slice, &ImageView::hovered, page, [=, shown = model](const QPointF& point) {
                Q_EMIT page->probed(shown->is_empty() ? QString() : shown->probe(view, point));
            });
            layout->setRowStretch(row, 1);
            layout->addWidget(slice, row++, column);
        }
        ++column;
    }
    QPushButton* target = button("Go to the target", "Move the crosshair to the target that was frozen", [&document] {
        if (const PreparedScan* prepared = document.prepared(); prepared != nullptr && prepared->motion) {
            document.volume().set_cursor(prepared->motion->rest_mm);
        }
    });
    layout->addWidget(row_of({target, nullptr}), 3, 0);
    return page;
}

}  // namespace conetrack
