#pragma once

#include <memory>

#include "gui/models/document.h"
#include "gui/models/volume_model.h"
#include "workflows/denoise_job.h"
#include "workflows/kept_device.h"

namespace conetrack {

/// A volume from a file, to look at, measure and denoise.
class VolumeDocument final : public SettingsDocument<DenoiseSettings> {
public:
    /// Settings that name an output are earlier work, and start with denoising on.
    VolumeDocument(DenoiseSettings settings, VolumeOnDisk volume);
    ~VolumeDocument() override;

    [[nodiscard]] WorkKind kind() const override { return WorkKind::volume; }
    [[nodiscard]] std::filesystem::path input() const override { return settings().volume; }
    [[nodiscard]] VolumeModel& volume() { return model_; }

    /// While this is on, the views follow the settings. Changing one turns it on.
    [[nodiscard]] bool is_denoising() const { return is_denoising_; }
    void set_denoising(bool on);

    /// What the views show, in a few words.
    [[nodiscard]] const QString& showing() const { return showing_; }

    void export_denoised(const std::filesystem::path& file);

private:
    void show(ShownPhases phases, const QString& remark);

    VolumeOnDisk original_;
    std::shared_ptr<KeptDevice> kept_ = std::make_shared<KeptDevice>();  ///< Only jobs touch it.
    bool is_denoising_ = false;
    QString showing_;
    VolumeModel model_;
};

}  // namespace conetrack
