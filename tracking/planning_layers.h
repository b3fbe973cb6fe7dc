#pragma once

#include "core/volume.h"

namespace conetrack {

/// A planning CT as the sum of what stands still and what breathes with the target, in 1/mm.
/// Positions are LPS from the isocentre.
struct PlanningLayers {
    Volume still;
    Volume moving;  ///< The target above the lung around it, and the lungs' vessels.
    Vector3 centroid_mm;
    Vector3 half_extent_mm;
};

/// The centroid of a mask's nonzero voxels. Throws SettingError if it has none.
Vector3 mask_centroid_mm(const Volume& mask);

/// Keeps the slices within `reach_mm` of the target. `mask` may be on any grid in the CT's frame.
/// Throws SettingError if the CT does not contain the target. Uses the current oneTBB arena.
PlanningLayers split_planning_ct(const Volume& ct_hu, const Volume& mask, const Vector3& isocentre_mm, double reach_mm);

}  // namespace conetrack
