#pragma once

#include <functional>
#include <span>
#include <vector>

#include "core/progress.h"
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

/// Calls `fill` for every slice, on the threads of the current oneTBB arena.
void fill_slices(Volume& volume, std::string_view stage, const Progress& progress,
                 const std::function<void(int, std::span<float>)>& fill);

}  // namespace conetrack
