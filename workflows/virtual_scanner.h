#pragma once

#include <vector>

#include "core/volume.h"
#include "workflows/settings.h"

namespace conetrack {

/// The orbit and centred panel of a scan that is computed.
struct VirtualScanner {
    std::vector<GantryPose> poses;
    PanelLayout layout;
    ScanGeometry geometry;

    explicit VirtualScanner(const OrbitSettings& settings);

    /// With the panel's coordinates, as RTK expects them.
    [[nodiscard]] Volume empty_stack() const;
};

}  // namespace conetrack
