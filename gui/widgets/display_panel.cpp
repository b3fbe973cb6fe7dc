#include "gui/widgets/display_panel.h"

#include <QDoubleSpinBox>
#include <QFormLayout>
#include <QToolButton>
#include <cmath>

#include "gui/models/measurement.h"
#include "gui/models/text.h"
#include "gui/widgets/parts.h"
#include "gui/widgets/theme.h"
#include "gui/widgets/transfer_editor.h"

namespace conetrack {
namespace {

void add_preset(QWidget* row, const QString& text, const QString& name, const QString& tip,
                std::function<void()> action) {
    auto* preset = new QToolButton;
    preset->setText(text);
    preset->setObjectName(name);
    preset->setToolTip(tip);
    preset->setSizePolicy(QSizePolicy::Preferred, QSizePolicy::Fixed);
    QObject::connect(preset, &QToolButton::clicked, preset, std::move(action));
    row->layout()->addWidget(preset);
}

QDoubleSpinBox* contrast_box(VolumeModel& model, const QString& name, double Contrast::* field) {
    auto* box = new QDoubleSpinBox;
    box->setObjectName(name);
    box->setLocale(QLocale::c());
    box->setRange(field == &Contrast::window ? 0 : -1e9, 1e9);
    box->setKeyboardTracking(false);
    box->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
    QObject::connect(box, &QDoubleSpinBox::valueChanged, &model, [&model, field](double value) {
        Contrast contrast = model.contrast();
        contrast.*field = value;
        model.set_contrast(contrast);
    });
    follow(model, &VolumeModel::contrast_changed, box, [&model, box, field] {
        const QSignalBlocker quiet(box);
        const double window = model.contrast().window;
        box->setDecimals(std::clamp(2 - static_cast<int>(std::floor(std::log10(window))), 0, 9));
        box->setSingleStep(round_step(window / 30));
        box->setSuffix(model.scale().is_hu ? " HU" : "");
        box->setValue(model.contrast().*field);
    });
    return box;
}

QWidget* contrast_section(VolumeModel& model) {
    auto* histogram = new Plot("Histogram");
    histogram->setToolTip(
        "How often each value occurs, on a logarithmic scale. Drag the band or its edges to set the contrast.");
    histogram->setFixedHeight(histogram->minimumHeight());
    follow(model, &VolumeModel::pictures_changed, histogram, [&model, histogram] {
        histogram->set_content({.x_unit = model.scale().is_hu ? "HU" : "",
                                .lines = {histogram_line(model.histogram())},
                                .y_range = Span(0, 1.05),
                                .has_y_numbers = false});
    });
    follow(model, &VolumeModel::contrast_changed, histogram, [&model, histogram] {
        histogram->set_band(Span(model.contrast().low(), model.contrast().high()), Qt::Horizontal);
    });
    QObject::connect(histogram, &Plot::band_dragged, &model,
                     [&model](double low, double high) { model.set_contrast(Contrast::between(low, high)); });

    QWidget* presets = row_of({});
    presets->layout()->setSpacing(2);
    add_preset(presets, "Auto", "Auto contrast", "Fit the values that are there", [&model] { model.fit_contrast(); });
    for (const auto& [name, hu] : contrast_presets) {
        add_preset(presets, name, QString(name) + " contrast",
                   formatted("Window {} HU, level {} HU", hu.window, hu.level),
                   [&model, hu] { model.set_contrast(hu); });
    }
    auto* numbers = new QWidget;
    auto* form = new QFormLayout(numbers);
    form->setContentsMargins({});
    form->setVerticalSpacing(4);
    form->addRow("Window", contrast_box(model, "Window", &Contrast::window));
    form->addRow("Level", contrast_box(model, "Level", &Contrast::level));
    return section("Contrast", {histogram, presets, numbers});
}

QWidget* rendering_section(VolumeModel& model) {
    auto* editor = new TransferEditor(model);
    editor->setFixedHeight(editor->minimumHeight());
    QWidget* presets = row_of({});
    presets->layout()->setSpacing(2);
    add_preset(presets, "Auto", "Auto rendering", "Opaque towards the white end of the contrast",
               [&model] { model.set_transfer(transfer_for(model.contrast())); });
    for (const auto& [name, points] : transfer_presets()) {
        add_preset(presets, name, QString(name) + " rendering", "For values in HU",
                   [&model, points] { model.set_transfer(points); });
    }
    QWidget* whole = section("Volume rendering", {editor, presets});
    follow(model, &VolumeModel::pictures_changed, whole, [&model, whole] { whole->setHidden(!model.volume()); });
    return whole;
}

QString statistics_text(const VolumeModel& model, const Measurement& measurement) {
    const QLineF& drag = measurement.drag_mm;
    const auto region = RegionStatistics::of(model.picture(measurement.view), {drag.p1(), drag.p2()});
    const auto precise = [&](double value) {
        return model.scale().is_hu ? formatted("{:.1f} HU", value) : model.value_text(value);
    };
    return region.pixels == 0 ? "The box holds no voxel."
                              : "Mean " + precise(region.mean) + "\nStandard deviation " + precise(region.deviation) +
                                    "\nFrom " + model.value_text(region.least) + " to " +
                                    model.value_text(region.most) + formatted("\n{} voxels", region.pixels);
}

QWidget* measurement_section(VolumeModel& model) {
    QLabel* text = plain_label({}, "Measurement");
    auto* profile = new Plot("Profile");
    profile->setFixedHeight(3 * profile->minimumHeight() / 2);
    QWidget* whole = section("Measurement", {text, profile});
    const auto show = [&model, text, profile] {
        const std::optional<Measurement>& measurement = model.measurement();
        profile->setHidden(!measurement || measurement->tool != Tool::ruler);
        text->setForegroundRole(measurement && measurement->tool != Tool::region ? QPalette::WindowText
                                                                                 : QPalette::PlaceholderText);
        if (!measurement || measurement->tool == Tool::region) {
            text->setText("Choose Ruler or Statistics, and drag in a slice.");
        } else if (measurement->tool == Tool::statistics) {
            text->setText(statistics_text(model, *measurement));
        } else {
            text->setText(formatted("Length {:.2f} mm", measurement->drag_mm.length()));
            profile->set_content(
                {.title = model.scale().is_hu ? "HU along the line" : "Values along the line",
                 .x_unit = "mm",
                 .lines = {{line_profile(model.picture(measurement->view), measurement->drag_mm), colours::blue}}});
        }
    };
    follow(model, &VolumeModel::measurement_changed, whole, show);
    QObject::connect(&model, &VolumeModel::pictures_changed, whole, show);
    return whole;
}

}  // namespace

QWidget* display_panel(VolumeModel& model) {
    return sidebar(33, {contrast_section(model), rendering_section(model), measurement_section(model)});
}

}  // namespace conetrack
