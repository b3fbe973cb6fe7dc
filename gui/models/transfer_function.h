#pragma once

#include <QColor>
#include <vector>

#include "gui/models/contrast.h"

namespace conetrack {

struct TransferPoint {
    double value = 0;
    double opacity = 0;
    QColor colour;
};

/// How a volume rendering draws each value. The points rise in value, and there are at least two.
using TransferFunction = std::vector<TransferPoint>;

struct TransferPreset {
    const char* name;
    TransferFunction points;
};

/// For Hounsfield units.
std::vector<TransferPreset> transfer_presets();

/// For any values: opaque towards the white end.
TransferFunction transfer_for(const Contrast& contrast);

}  // namespace conetrack
