#include "gui/models/transfer_function.h"

namespace conetrack {

std::vector<TransferPreset> transfer_presets() {
    const QColor bone(245, 238, 220);
    const QColor flesh(222, 140, 110);
    const QColor air(110, 160, 220);
    return {{"Bone", {{150, 0, flesh}, {400, 0.6, bone}, {1000, 0.9, bone}}},
            {"Soft tissue", {{-500, 0, flesh}, {-100, 0.25, flesh}, {200, 0.4, flesh}, {600, 0.9, bone}}},
            {"Lung", {{-940, 0, air}, {-780, 0.03, air}, {-450, 0, air}, {150, 0, flesh}, {700, 0.3, bone}}}};
}

TransferFunction transfer_for(const Contrast& contrast) {
    return {{contrast.level - contrast.window / 8, 0, QColor(200, 130, 90)},
            {contrast.high(), 0.6, QColor(250, 245, 230)}};
}

}  // namespace conetrack
