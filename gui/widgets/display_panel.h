#pragma once

#include <QWidget>

#include "gui/models/volume_model.h"

namespace conetrack {

/// The histogram with window and level, the volume rendering's transfer function, and the last measurement.
QWidget* display_panel(VolumeModel& model);

}  // namespace conetrack
