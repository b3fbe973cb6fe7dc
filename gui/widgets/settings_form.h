#pragma once

#include <QFormLayout>
#include <QWidget>
#include <functional>
#include <initializer_list>
#include <string>
#include <string_view>

#include "gui/models/document.h"

namespace conetrack {

/// Editors for some of a document's settings. Each takes its label, unit, tooltip and object name from the setting.
class SettingsForm final : public QWidget {
public:
    explicit SettingsForm(Document& document, std::initializer_list<std::string_view> names = {});

    /// With an editor that fits the setting's type. The placeholder says what an empty one means, if that is not
    /// "automatic", or is a flag's whole label.
    void add(std::string_view name, const QString& placeholder = {});

    /// The box beside it takes values past the slider's ends.
    void add_slider(std::string_view name, double low, double high, double step);

    /// `choices` is asked again whenever the document's state changes.
    void add_choices(std::string_view name, std::function<QStringList()> choices, const QString& none = "automatic");

private:
    void add_row(const Setting& setting, QWidget* editor);
    QWidget* check_box(const Setting& setting, const QString& label);
    QWidget* line_edit(const Setting& setting, const QString& placeholder);
    QWidget* path_edit(const Setting& setting, const QString& placeholder);
    void observe(const std::string& name, const std::function<void(const SettingValue&)>& show);

    Document* document_;
    QFormLayout* layout_;
};

}  // namespace conetrack
