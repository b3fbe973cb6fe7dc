#pragma once

#include "gui/models/recon_document.h"
#include "gui/widgets/page.h"

namespace conetrack {

class ReconPage final : public Page {
public:
    ReconPage(Session& session, ReconDocument& document);

    [[nodiscard]] QString result_name() const override { return "volume"; }
    void export_result() override;
    void run() override;

private:
    QWidget* settings_bar(Session& session);
    QWidget* actions();

    ReconDocument* document_;
};

}  // namespace conetrack
