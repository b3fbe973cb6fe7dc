#pragma once

#include "gui/models/track_document.h"
#include "gui/widgets/page.h"

namespace conetrack {

class TrackPage final : public Page {
public:
    TrackPage(Session& session, TrackDocument& document);

    [[nodiscard]] QString result_name() const override { return "track"; }
    void export_result() override;
    void export_report() override;
    void run() override;

private:
    TrackDocument* document_;
};

}  // namespace conetrack
