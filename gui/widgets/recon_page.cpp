#include "gui/widgets/recon_page.h"

#include <QTabWidget>

#include "datasets/scanners/scanner_record.h"
#include "gui/models/text.h"
#include "gui/widgets/dialogs.h"
#include "gui/widgets/geometry_tab.h"
#include "gui/widgets/method_panel.h"
#include "gui/widgets/motion_views.h"
#include "gui/widgets/parts.h"
#include "gui/widgets/projections_tab.h"
#include "gui/widgets/settings_form.h"
#include "gui/widgets/volume_views.h"

namespace conetrack {
namespace {

QString scan_summary(const Scan& scan, const ScanSettings& settings) {
    QString summary = in_plain_words(qt(describe(scan)));
    const auto& scanner = scan.stack.scanner;
    if (!scanner || !scanner->has_patient) {
        return summary;
    }
    const bool is_assumed = scanner->patient_position.empty() && settings.patient_position.empty();
    return summary + formatted(" Patient {}{}.", scan.patient_position, is_assumed ? ", assumed" : "");
}

QPushButton* measure_button(ReconDocument& document, const std::string& material, const QString& label) {
    return button(label, "Measure " + qt(material) + " at the crosshair", [&document, material] {
        const Vector3& cursor_mm = document.volume().cursor_mm();
        if (cursor_mm.allFinite()) {
            const Vector3 point =
                document.settings().grid.frame == "iec" ? lps_from_iec().transpose() * cursor_mm : cursor_mm;
            document.change({{material + "-at", std::vector(point.begin(), point.end())}});
        }
    });
}

}  // namespace

ReconPage::ReconPage(Session& session, ReconDocument& document) : document_(&document) {
    auto* tabs = new QTabWidget;
    tabs->setObjectName("Tabs");
    tabs->setDocumentMode(true);
    auto* views = new VolumeViews(document.volume(), true, signal_plot(document));
    Page* geometry = geometry_tab(session, document, [=] { tabs->setCurrentWidget(views); });
    for (const auto& [page, title] : {std::pair<Page*, const char*>(views, "Slices"),
                                      {new ProjectionsTab(document), "Projections"},
                                      {geometry, "Geometry"},
                                      {comparison_tab(document), "Compare"}}) {
        tabs->addTab(page, title);
        connect(page, &Page::probed, this, &Page::probed);
    }
    connect(tabs, &QTabWidget::currentChanged, this, [&document] { document.projections().set_playing(false); });
    connect(views, &VolumeViews::region_drawn, &document, [&document](Anatomical view, const QRectF& region_mm) {
        document.reconstruct_region(view, region_mm);
        document.volume().set_tool(Tool::crosshair);
    });
    const auto show_status = [=, &document] {
        tabs->setTabVisible(tabs->count() - 1, document.has_comparison());
        views->set_status(document.showing(),
                          document.background().is_busy() ? "Reading the scan…" : "There is no picture yet.");
    };
    follow(document, &Document::state_changed, this, show_status);
    connect(&document.background(), &Worker::changed, this, show_status);
    connect(&document, &Document::state_changed, this, [=, &document, asked = false]() mutable {
        if (document.scan() == nullptr && document.volume().is_empty() && document.geometry_was_tried() &&
            !std::exchange(asked, true)) {
            tabs->setCurrentWidget(geometry);
        }
    });

    auto* layout = new QHBoxLayout(this);
    layout->setContentsMargins({});
    layout->setSpacing(0);
    layout->addWidget(settings_bar(session));
    layout->addWidget(tabs, 1);
}

QWidget* ReconPage::settings_bar(Session& session) {
    ReconDocument& document = *document_;
    QLabel* summary = plain_label({}, "Scan summary");
    QLabel* notes = faint_label({}, "Notes");
    QWidget* scan = section("Scan", {summary});
    follow(document, &Document::state_changed, this, [=, &document] {
        const auto [columns, rows] = document.projections().size();
        summary->setText(document.scan() != nullptr ? scan_summary(*document.scan(), document.settings().input)
                                                    : formatted("{} images of {} × {} pixels.",
                                                                document.projections().count(), columns, rows));
        set_text(notes, document.notes().join("\n"));
    });

    auto* live = new SettingsForm(document);
    const double reach_px = std::max(10, document.projections().size().columns / 30);
    live->add_slider("axis-offset", -reach_px, reach_px, 0.05);
    live->add_slider("axis-tilt", -3, 3, 0.02);
    live->add("find-axis", "Find the axis in the images");
    live->add("filter");
    live->add_slider("cutoff", 0.05, 1, 0.01);

    auto* corrections = new SettingsForm(document);
    corrections->add("rings", "Remove rings");
    corrections->add_slider("hardening", 0, 0.2, 0.001);
    corrections->add("find-hardening", "Fit the hardening");
    corrections->add_slider("scatter", 0, 0.5, 0.002);
    corrections->add("glare");
    corrections->add("scatter-width");
    corrections->add("find-scatter", "Fit the scatter");
    corrections->add("water");
    corrections->add("air-attenuation");
    corrections->add("find-water", "Take the main material as water");
    QWidget* measure =
        row_of({measure_button(document, "water", "Water is here"), measure_button(document, "air", "Air is here")});

    auto* grid = new SettingsForm(document, {"size", "spacing"});
    grid->add("center", "0,0,0");
    QPushButton* whole = button("Whole field", "Let the volume hold the whole field of view",
                                [&document] { document.show_whole_field(); });
    auto* unit = new SettingsForm(document);
    unit->add("hu", "Export in HU");
    auto* privacy = new SettingsForm(document);
    privacy->add("anonymize", "Leave the patient out of DICOM exports");
    auto* pixels = new SettingsForm(document, {"values"});
    pixels->add("flat", "none");
    pixels->add("dark", "none");
    for (const char* name :
         {"air", "precision", "frame", "threads", "no-extend", "no-mask", "start", "allow-negative", "no-binning"}) {
        pixels->add(name);
    }
    return sidebar(38,
                   {scan, section("Focus and sharpness", {live}), method_panel(document),
                    folded_section("Corrections", {corrections, measure}),
                    section("Volume", {grid, row_of({unit, whole}), privacy}), device_panel(session, document),
                    folded_section("More settings", {pixels}), notes},
                   actions());
}

QWidget* ReconPage::actions() {
    QLabel* need = faint_label({}, "Memory need");
    QPushButton* start =
        main_button("Reconstruct", "Compute the whole volume, in the background (Ctrl+R)", [this] { run(); });
    QPushButton* save = button("Export…", "Write the volume to a file, reconstructing it first if need be",
                               [this] { export_result(); });
    save->setSizePolicy(QSizePolicy::Fixed, QSizePolicy::Preferred);
    QWidget* foot = column_of({convergence_panel(*document_), need, row_of({start, save})});
    follow(*document_, &Document::state_changed, this, [=, this] {
        const bool ready = document_->scan() != nullptr && !document_->job().is_busy();
        set_text(need, document_->volume_summary());
        start->setEnabled(ready && !document_->is_up_to_date());
        save->setEnabled(ready);
    });
    return foot;
}

void ReconPage::run() {
    if (!document_->job().is_busy()) {
        document_->reconstruct();
    }
}

void ReconPage::export_result() {
    const bool is_4d = document_->settings().breathing.phases > 0;
    ask_for_output(
        this, "Export the volume", "volume",
        is_4d ? volume_file_filters().first(4) : volume_file_filters() << "DICOM series, as a folder (*.dcm)",
        [this](const std::filesystem::path& file) { document_->export_volume(file); });
}

}  // namespace conetrack
