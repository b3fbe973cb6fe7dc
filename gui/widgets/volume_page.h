#pragma once

#include "gui/models/volume_document.h"
#include "gui/widgets/page.h"

namespace conetrack {

class VolumePage final : public Page {
public:
    VolumePage(Session& session, VolumeDocument& document);

    [[nodiscard]] QString result_name() const override { return "denoised"; }
    void export_result() override;
    void run() override { document_->set_denoising(true); }

private:
    VolumeDocument* document_;
};

}  // namespace conetrack
