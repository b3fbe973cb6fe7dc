#pragma once

#include <filesystem>
#include <memory>
#include <vector>

#include "core/hounsfield.h"
#include "core/slices.h"
#include "gui/models/contrast.h"

namespace conetrack {

/// From stored values to those that the user sees.
struct ValueScale {
    double gain = 1;
    double offset = 0;
    bool is_hu = false;

    static ValueScale hounsfield(const HounsfieldScale& scale) {
        return {.gain = scale.gain(), .offset = scale.offset(), .is_hu = true};
    }

    [[nodiscard]] double shown(double stored) const { return gain * stored + offset; }
    [[nodiscard]] double stored(double shown) const { return (shown - offset) / gain; }
};

/// A volume with what views need of it, which is too slow to work out on the interface thread.
struct ShownVolume {
    Volume volume;
    Volume thumbnail;  ///< For rendering. It is finite.
    std::vector<float> sample;

    explicit ShownVolume(Volume whole);
};

/// One volume, or one for each phase.
using ShownPhases = std::shared_ptr<const std::vector<ShownVolume>>;

ShownPhases shown_phases(std::vector<Volume> volumes);

struct VolumeOnDisk {
    ShownPhases shown;
    ValueScale scale;

    /// A file or a DICOM folder. Its record, if it has one, gives the frame and the unit. Throws FileError.
    static VolumeOnDisk read(const std::filesystem::path& path);
};

}  // namespace conetrack
