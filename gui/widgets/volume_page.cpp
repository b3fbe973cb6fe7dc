#include "gui/widgets/volume_page.h"

#include <QCheckBox>

#include "gui/widgets/dialogs.h"
#include "gui/widgets/parts.h"
#include "gui/widgets/settings_form.h"
#include "gui/widgets/volume_views.h"

namespace conetrack {

VolumePage::VolumePage(Session& session, VolumeDocument& document) : document_(&document) {
    auto* views = new VolumeViews(document.volume(), false);
    connect(views, &Page::probed, this, &Page::probed);

    auto* on = new QCheckBox("Show denoised");
    on->setObjectName(on->text());
    on->setToolTip("Smooth the noise and keep the edges. The file stays as it is");
    connect(on, &QCheckBox::clicked, &document, &VolumeDocument::set_denoising);
    auto* form = new SettingsForm(document);
    form->add_slider("strength", 0, 3, 0.05);
    form->add("iterations");
    form->add_slider("fidelity", 0, 1, 0.01);
    form->add("noise", "measured");
    QPushButton* save =
        main_button("Export denoised…", "Write the denoised volume to a file", [this] { export_result(); });
    follow(document, &Document::state_changed, this, [=, &document] {
        views->set_status(document.showing(), {});
        on->setChecked(document.is_denoising());
        save->setEnabled(!document.job().is_busy());
    });

    auto* layout = new QHBoxLayout(this);
    layout->setContentsMargins({});
    layout->setSpacing(0);
    layout->addWidget(
        sidebar(30, {section("Denoising", {on, form}), device_panel(session, document)}, column_of({save})));
    layout->addWidget(views, 1);
}

void VolumePage::export_result() {
    ask_for_output(this, "Export the denoised volume", "denoised", volume_file_filters(),
                   [this](const std::filesystem::path& file) { document_->export_denoised(file); });
}

}  // namespace conetrack
