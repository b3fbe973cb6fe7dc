#pragma once

#include "gui/models/track_document.h"
#include "gui/widgets/page.h"

namespace conetrack {

/// The sequence's settings, its targets, the result's figures, and the buttons that run `page`.
QWidget* track_sidebar(Session& session, TrackDocument& document, Page& page);

}  // namespace conetrack
