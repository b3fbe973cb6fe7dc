#pragma once

#include "gui/models/document.h"
#include "gui/models/volume_model.h"

namespace conetrack {

/// A volume from a file, to look at and measure.
class VolumeDocument final : public Document {
public:
    VolumeDocument(std::filesystem::path path, const VolumeOnDisk& volume) : path_(std::move(path)) {
        model_.show(volume.shown, volume.scale);
    }

    [[nodiscard]] WorkKind kind() const override { return WorkKind::volume; }
    [[nodiscard]] std::filesystem::path input() const override { return path_; }
    [[nodiscard]] VolumeModel& volume() { return model_; }

private:
    std::filesystem::path path_;
    VolumeModel model_;
};

}  // namespace conetrack
