#include "gui/widgets/track_sidebar.h"

#include <QCheckBox>
#include <QListWidget>
#include <QRadioButton>
#include <QShortcut>
#include <QSpinBox>

#include "gui/models/text.h"
#include "gui/widgets/dialogs.h"
#include "gui/widgets/parts.h"
#include "gui/widgets/settings_form.h"

namespace conetrack {
namespace {

QWidget* sequence_section(TrackDocument& document) {
    const Sequence stored = document.stored_sequence();
    const auto [panel, count, pixel_type] = stored.stack.source->shape();
    const auto from_file = [](bool known, double value) {
        return known ? formatted("{:.4g}, from the file", value) : "not known";
    };
    auto* form = new SettingsForm(document);
    form->add("fps", from_file(stored.times_s.size() > 1, mean_frame_rate(stored.times_s).value_or(0)));
    form->add("pitch", from_file(stored.pitch_mm.has_value(), stored.pitch_mm.value_or(Vector2::Zero()).x()));
    return section("Sequence",
                   {plain_label(formatted("{} frames of {} × {} pixels.", count, panel.columns, panel.rows)), form});
}

QWidget* box_list(TrackDocument& document) {
    auto* list = new QListWidget;
    list->setObjectName("Boxes");
    list->setToolTip("Choose a box to go to its target and frame");
    list->setFixedHeight(4 * list->fontMetrics().height());
    list->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    const auto remove = [list, &document] {
        if (list->currentRow() >= 0) {
            document.remove_mark(list->currentRow());
        }
    };
    new QShortcut(QKeySequence::Delete, list, list, remove, Qt::WidgetShortcut);
    QPushButton* add = button("Add target", "The next box starts another target",
                              [&document] { document.choose_target(target_count(document.marks())); });
    QPushButton* drop = button("Remove box", "Remove the chosen box (Delete)", remove);
    QWidget* whole = column_of({list, row_of({add, drop})});
    QObject::connect(list, &QListWidget::currentRowChanged, &document, [&document](int row) {
        if (row >= 0) {
            const BoxMark mark = document.marks().at(row);
            document.player().go_to(mark.frame);
            document.choose_target(mark.target);
        }
    });
    follow(document, &Document::settings_changed, list, [=, &document] {
        const QSignalBlocker quiet(list);
        list->clear();
        for (const auto& [target, frame, box] : document.marks()) {
            list->addItem(
                formatted("Target {}, frame {}: {} × {} px", target, frame, box.size_px.x(), box.size_px.y()));
            if (target == document.target()) {
                list->setCurrentRow(list->count() - 1);
            }
        }
        whole->setHidden(list->count() == 0);
    });
    return whole;
}

QWidget* target_section(TrackDocument& document) {
    auto* by_box = new QRadioButton("Draw a box");
    by_box->setToolTip("For a gantry that stands still");
    auto* by_plan = new QRadioButton("Use a plan");
    by_plan->setObjectName("Use a plan");
    by_plan->setToolTip("From a planning CT and a structure, at any gantry angle, with 3D positions");
    QObject::connect(by_box, &QRadioButton::clicked, &document, [&document] { document.set_uses_plan(false); });
    QObject::connect(by_plan, &QRadioButton::clicked, &document, [&document] { document.set_uses_plan(true); });
    auto* plan = new SettingsForm(document);
    for (const char* name : {"geometry", "ct", "target"}) {
        plan->add(name, "needed");
    }
    plan->add_choices("structure", [&document] { return document.structures(); }, "the only one");
    plan->add("isocenter", "target's centre");
    QWidget* boxes = column_of({box_list(document)});
    QLabel* notes = faint_label({}, "Notes");
    QWidget* whole = section("Target", {row_of({by_box, by_plan}), boxes, plan, notes});
    follow(document, &Document::state_changed, whole, [=, &document] {
        (document.uses_plan() ? by_plan : by_box)->setChecked(true);
        boxes->setHidden(document.uses_plan());
        plan->setHidden(!document.uses_plan());
        set_text(notes, document.notes().join("\n"));
    });
    return whole;
}

QWidget* result_section(TrackDocument& document) {
    QLabel* figures = plain_label({}, "Figures");
    auto* gate = new QCheckBox("Gating window");
    gate->setObjectName("Gating window");
    gate->setToolTip(
        "The beam is on while the target is within the green band. Drag the band, or its edges, in the plot.");
    QObject::connect(gate, &QCheckBox::clicked, &document,
                     [&document](bool on) { on ? document.add_gate() : document.remove_gate(); });
    QWidget* whole = section("Result", {gate, figures});
    follow(document, &Document::state_changed, whole, [=, &document] {
        const TargetTrack* const track = document.chosen_track();
        whole->setHidden(track == nullptr);
        gate->setChecked(!document.settings().gate_x.empty() || !document.settings().gate_y.empty());
        QStringList lines;
        for (const auto& [name, value] : track != nullptr ? track_summary(*document.result(), *track) : Facts()) {
            lines.append(qt(name).section(',', 0, 0) + ": " + qt(value));
        }
        figures->setText(lines.join("\n"));
    });
    return whole;
}

QWidget* field_section(TrackDocument& document, Page& page) {
    CineField& field = document.field();
    auto* on = new QCheckBox("Show the motion field");
    on->setObjectName(on->text());
    on->setToolTip("Arrows for how the texture moves from this frame to a later one");
    QObject::connect(on, &QCheckBox::clicked, &field, &CineField::set_on);
    auto* sizes = new QWidget;
    auto* form = new QFormLayout(sizes);
    form->setContentsMargins({});
    const auto add_number = [&](const QString& name, int low, int high, int value) {
        auto* box = new QSpinBox;
        box->setObjectName(name);
        box->setRange(low, std::max(low, high));
        box->setValue(value);
        box->setKeyboardTracking(false);
        form->addRow(name, box);
        return box;
    };
    const auto [columns, rows] = document.player().size();
    QSpinBox* window = add_number("Window, px", 8, std::min({columns, rows, 512}), field.settings().window);
    QSpinBox* gap = add_number("Frames apart", 1, document.player().count() - 1, field.settings().gap);
    for (const QSpinBox* box : {window, gap}) {
        QObject::connect(box, &QSpinBox::valueChanged, &field,
                         [=, &field] { field.set_sizes(window->value(), gap->value()); });
    }
    QPushButton* save = button("Export the field…", "Write the field of every frame as CSV", [&document, &page] {
        ask_for_output(&page, "Export the field", "field", {"CSV (*.csv)"},
                       [&document](const std::filesystem::path& file) { document.export_field(file); });
    });
    form->addRow(save);
    QWidget* whole = column_of({on, sizes});
    follow(field, &CineField::changed, whole, [=, &field] {
        on->setChecked(field.is_on());
        sizes->setHidden(!field.is_on());
    });
    follow(document, &Document::state_changed, whole, [=, &document] { save->setEnabled(!document.job().is_busy()); });
    return whole;
}

QWidget* actions(TrackDocument& document, Page& page) {
    QPushButton* start =
        main_button("Track", "Follow the targets through the sequence (Ctrl+R)", [&page] { page.run(); });
    QPushButton* table = button("Export…", "Write the track as CSV", [&page] { page.export_result(); });
    QPushButton* report =
        button("Report…", "Write an HTML report, with the track beside it", [&page] { page.export_report(); });
    follow(document, &Document::state_changed, start, [=, &document] {
        const bool ready = document.can_track() && !document.job().is_busy();
        start->setEnabled(ready && !document.is_up_to_date());
        start->setText(document.result() != nullptr && !document.is_up_to_date() ? "Track again" : "Track");
        table->setEnabled(ready);
        report->setEnabled(ready);
    });
    return column_of({start, row_of({table, report})});
}

}  // namespace

QWidget* track_sidebar(Session& session, TrackDocument& document, Page& page) {
    auto* more = new SettingsForm(document, {"magnification", "values", "search", "search-mm", "threads", "live"});
    for (const char* name : {"latency", "gate", "truth"}) {
        more->add(name, "none");
    }
    return sidebar(
        38,
        {sequence_section(document), target_section(document), result_section(document), field_section(document, page),
         device_panel(session, document), folded_section("More settings", {more})},
        actions(document, page));
}

}  // namespace conetrack
