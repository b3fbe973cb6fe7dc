#pragma once

#include <QWidget>

#include "gui/models/recon_document.h"

namespace conetrack {

/// The method, with those of its settings that apply.
QWidget* method_panel(ReconDocument& document);

/// The residual after each iteration, and a button that stops them. It is hidden while there are none.
QWidget* convergence_panel(ReconDocument& document);

}  // namespace conetrack
