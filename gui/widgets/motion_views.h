#pragma once

#include "gui/models/recon_document.h"
#include "gui/widgets/page.h"

namespace conetrack {

/// Plays and steps through a 4D volume. It is hidden for any other.
QWidget* phase_bar(VolumeModel& model);

/// The breathing signal, with the views of the phase that is shown. It is hidden while there is none.
QWidget* signal_plot(ReconDocument& document);

/// The volume without and with motion compensation, side by side.
Page* comparison_tab(ReconDocument& document);

}  // namespace conetrack
