#pragma once

#include "core/hounsfield.h"
#include "core/progress.h"
#include "core/volume.h"
#include "workflows/settings.h"

// From 1/mm in LPS to the unit and frame that were asked for.

namespace conetrack {

/// Uses the current oneTBB arena.
void to_hounsfield(Volume& volume, const HounsfieldScale& scale);

/// The store must outlive it.
class HounsfieldSink final : public VolumeSink {
public:
    HounsfieldSink(VolumeStore& store, const HounsfieldScale& scale) : store_(&store), scale_(scale) {}

    void write_slice(int z, std::span<const float> values) override;

private:
    VolumeStore* store_;
    HounsfieldScale scale_;
};

/// An LPS volume, seen in the settings' frame. Reading throws Cancelled when it is time to stop. The volume must
/// outlive it.
class InOutputFrame final : public VolumeSource {
public:
    InOutputFrame(const VolumeSource& lps, const GridSettings& settings, Progress progress = {});

    [[nodiscard]] const Grid& grid() const override { return grid_; }
    [[nodiscard]] std::span<const float> read(std::size_t first, std::span<float> room) const override;

private:
    const VolumeSource* lps_;
    bool is_iec_;
    Grid grid_;
    Progress progress_;
};

}  // namespace conetrack
