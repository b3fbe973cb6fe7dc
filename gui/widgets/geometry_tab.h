#pragma once

#include <functional>

#include "gui/models/recon_document.h"
#include "gui/widgets/page.h"

namespace conetrack {

/// The form for a scan's geometry, beside a diagram of it and the images with the axis drawn in.
Page* geometry_tab(Session& session, ReconDocument& document, std::function<void()> show_slices);

}  // namespace conetrack
