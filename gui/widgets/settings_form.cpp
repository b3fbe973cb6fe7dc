#include "gui/widgets/settings_form.h"

#include <QCheckBox>
#include <QComboBox>
#include <QDoubleSpinBox>
#include <QLineEdit>
#include <QMenu>
#include <QSlider>
#include <QToolButton>
#include <cmath>

#include "gui/models/text.h"
#include "gui/models/typed_value.h"
#include "gui/widgets/dialogs.h"
#include "gui/widgets/parts.h"

namespace conetrack {
namespace {

double number_of(const SettingValue& value) {
    const auto* optional = std::get_if<std::optional<double>>(&value);
    return optional != nullptr ? optional->value_or(0) : std::get<double>(value);
}

}  // namespace

SettingsForm::SettingsForm(Document& document, std::initializer_list<std::string_view> names)
    : document_(&document), layout_(new QFormLayout(this)) {
    layout_->setContentsMargins({});
    layout_->setVerticalSpacing(4);
    layout_->setFieldGrowthPolicy(QFormLayout::AllNonFixedFieldsGrow);
    for (const std::string_view name : names) {
        add(name);
    }
}

void SettingsForm::observe(const std::string& name, const std::function<void(const SettingValue&)>& show) {
    const auto show_value = [this, name, show] { show(document_->value_in_use(name)); };
    follow(*document_, &Document::settings_changed, this, show_value);
    connect(document_, &Document::values_found, this, show_value);
}

void SettingsForm::add_row(const Setting& setting, QWidget* editor) {
    const QString unit = unit_of(setting.info);
    auto* label = new QLabel(label_of(setting.info.name) + (unit.isEmpty() ? "" : " (" + unit + ")"));
    for (QWidget* part : {static_cast<QWidget*>(label), editor}) {
        part->setToolTip(help_of(setting.info));
    }
    label->setBuddy(editor);
    layout_->addRow(label, editor);
}

void SettingsForm::add(std::string_view name, const QString& placeholder) {
    const Setting setting = document_->setting(name);
    const QString none = placeholder.isEmpty() ? "automatic" : placeholder;
    if (!setting.info.choices.empty()) {
        QStringList choices;
        if (const std::string preset = setting_text(document_->default_value(name)); preset.empty()) {
            choices.append("");
        }
        std::ranges::transform(setting.info.choices, std::back_inserter(choices), qt);
        add_choices(name, [choices] { return choices; }, none);
    } else if (std::holds_alternative<bool>(setting.value)) {
        layout_->addRow(check_box(setting, placeholder.isEmpty() ? label_of(name) : placeholder));
    } else {
        add_row(setting, std::holds_alternative<std::filesystem::path>(setting.value) ? path_edit(setting, none)
                                                                                      : line_edit(setting, none));
    }
}

QWidget* SettingsForm::check_box(const Setting& setting, const QString& label) {
    const std::string name(setting.info.name);
    auto* box = new QCheckBox(label);
    box->setObjectName(qt(name));
    box->setToolTip(help_of(setting.info));
    connect(box, &QCheckBox::clicked, this, [this, name](bool checked) { document_->change({{name, checked}}); });
    observe(name, [box](const SettingValue& value) { box->setChecked(std::get<bool>(value)); });
    return box;
}

QWidget* SettingsForm::line_edit(const Setting& setting, const QString& placeholder) {
    const std::string name(setting.info.name);
    auto* edit = new QLineEdit;
    edit->setObjectName(qt(name));
    edit->setPlaceholderText(placeholder);
    edit->setMinimumWidth(40);
    connect(edit, &QLineEdit::editingFinished, this, [this, name, edit] {
        if (!edit->isModified()) {
            return;
        }
        edit->setModified(false);
        try {
            document_->change({{name, typed_value(name, edit->text(), document_->default_value(name))}});
        } catch (const SettingError& error) {
            Q_EMIT document_->told(Severity::error, error.what());
        }
        edit->setText(qt(setting_text(document_->value_in_use(name))));
    });
    observe(name, [edit](const SettingValue& value) {
        if (!edit->isModified()) {
            edit->setText(qt(setting_text(value)));
        }
    });
    return edit;
}

QWidget* SettingsForm::path_edit(const Setting& setting, const QString& placeholder) {
    const std::string name(setting.info.name);
    const auto take = [this, name](const std::filesystem::path& path) { document_->change({{name, path}}); };
    const QString title = "Choose: " + label_of(name);
    auto* browse = new QToolButton;
    browse->setText("…");
    browse->setObjectName("Choose " + qt(name));
    if (setting.info.unit == "PATH") {
        auto* menu = new QMenu(browse);
        menu->addAction("File…", this, [=, this] { ask_for_file(this, title, take); });
        menu->addAction("Folder…", this, [=, this] { ask_for_folder(this, title, take); });
        connect(browse, &QToolButton::clicked, menu,
                [=] { menu->popup(browse->mapToGlobal(browse->rect().bottomLeft())); });
    } else {
        connect(browse, &QToolButton::clicked, this, [=, this] { ask_for_file(this, title, take); });
    }
    return row_of({line_edit(setting, placeholder), browse});
}

void SettingsForm::add_slider(std::string_view name, double low, double high, double step) {
    const Setting setting = document_->setting(name);
    auto* slider = new QSlider(Qt::Horizontal);
    slider->setObjectName(qt(name) + " slider");
    slider->setToolTip(help_of(setting.info));
    slider->setRange(static_cast<int>(std::lround(low / step)), static_cast<int>(std::lround(high / step)));
    auto* box = new QDoubleSpinBox;
    box->setObjectName(qt(name));
    box->setLocale(QLocale::c());
    box->setRange(std::max(setting.info.lowest, -9999.0), std::min(setting.info.highest, 9999.0));
    const int decimals = step < 0.01 ? 4 : 2;
    box->setDecimals(decimals);
    box->setSingleStep(step);
    box->setKeyboardTracking(false);
    add_row(setting, box);
    layout_->addRow(slider);

    const auto drag_to = [this, key = std::string(name), scale = std::pow(10, decimals),
                          is_optional = !std::holds_alternative<double>(setting.value)](double number) {
        const double rounded = std::round(scale * number) / scale;
        document_->drag({{key, is_optional ? SettingValue(std::optional(rounded)) : SettingValue(rounded)}});
    };
    connect(slider, &QSlider::valueChanged, this, [=](int position) { drag_to(position * step); });
    connect(box, &QDoubleSpinBox::valueChanged, this, drag_to);
    connect(slider, &QSlider::sliderPressed, document_, &Document::end_drag);
    connect(slider, &QSlider::sliderReleased, document_, &Document::end_drag);
    connect(box, &QDoubleSpinBox::editingFinished, document_, &Document::end_drag);
    observe(std::string(name), [=](const SettingValue& value) {
        const QSignalBlocker quiet_slider(slider);
        const QSignalBlocker quiet_box(box);
        slider->setValue(static_cast<int>(std::lround(std::clamp(number_of(value), low, high) / step)));
        box->setValue(number_of(value));
    });
}

void SettingsForm::add_choices(std::string_view name, std::function<QStringList()> choices, const QString& none) {
    const std::string key(name);
    auto* box = new QComboBox;
    box->setObjectName(qt(name));
    box->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
    box->setMinimumContentsLength(6);
    add_row(document_->setting(name), box);
    connect(box, &QComboBox::activated, this,
            [this, key, box] { document_->change({{key, box->currentData().toString().toStdString()}}); });
    const auto show = [this, key, box, none, choices = std::move(choices)] {
        const QString value = qt(setting_text(document_->setting(key).value));
        QStringList all = choices();
        if (!all.contains(value)) {
            all.prepend(value);
        }
        if (box->property("choices") != all) {
            box->setProperty("choices", all);
            box->clear();
            for (const QString& choice : all) {
                box->addItem(choice.isEmpty() ? none : choice, choice);
            }
        }
        box->setCurrentIndex(box->findData(value));
    };
    follow(*document_, &Document::settings_changed, this, show);
    connect(document_, &Document::state_changed, this, show);
}

}  // namespace conetrack
