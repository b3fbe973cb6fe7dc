#pragma once

#include "core/geometry.h"
#include "core/image.h"

namespace conetrack {

/// Line integrals through one volume, by Joseph's method: one bilinear sample in each plane of voxels that a ray
/// crosses. Outside the volume there is nothing. Safe to call from several threads.
class Projector {
public:
    virtual ~Projector() = default;
    [[nodiscard]] virtual Image project(const ViewGeometry& view, PanelSize panel) const = 0;
};

}  // namespace conetrack
