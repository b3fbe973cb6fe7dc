#include "gui/widgets/page.h"

#include "gui/models/text.h"
#include "gui/widgets/parts.h"
#include "gui/widgets/settings_form.h"

namespace conetrack {

QWidget* device_panel(Session& session, Document& document) {
    auto* form = new SettingsForm(document);
    form->add_choices("device", [&session] { return session.devices(); });
    QObject::connect(&session, &Session::devices_changed, &document, &Document::state_changed);
    QLabel* facts = faint_label({}, "Performance");
    follow(document, &Document::state_changed, facts, [facts, &document] {
        const auto& [device, kernel, compile_seconds, throughput] = document.performance();
        const QString compiling = compile_seconds > 0 ? formatted("{:.0f} ms", 1e3 * compile_seconds) : "none needed";
        facts->setText(device.isEmpty() ? "Nothing has been computed yet."
                                        : "In use: " + device + "\nKernel: " + kernel + "\nCompiling: " + compiling +
                                              "\nSpeed: " + throughput);
    });
    return section("Device", {form, facts});
}

}  // namespace conetrack
