#include "gui/models/volume_document.h"

#include <utility>

#include "gui/models/text.h"

namespace conetrack {

VolumeDocument::VolumeDocument(DenoiseSettings settings, VolumeOnDisk volume)
    : SettingsDocument(std::move(settings), ".nii"), original_(std::move(volume)) {
    connect(this, &Document::settings_changed, this, [this] { set_denoising(true); });
    show(original_.shown, {});
    if (!this->settings().output.empty()) {
        set_denoising(true);
    }
}

VolumeDocument::~VolumeDocument() {
    Worker::discard(std::move(kept_));
    Worker::discard(std::move(original_.shown));
}

void VolumeDocument::show(ShownPhases phases, const QString& remark) {
    showing_ = in_plain_words(qt(describe(phases->front().volume.grid()))).chopped(1) + remark;
    model_.show(std::move(phases), original_.scale);
    Q_EMIT state_changed();
}

void VolumeDocument::set_denoising(bool on) {
    is_denoising_ = on;
    if (!on) {
        background().cancel();
        show(original_.shown, {});
        return;
    }
    Q_EMIT state_changed();
    background().start("Denoising", [this, settings = settings(), noisy = original_.shown,
                                     kept = kept_](const Worker::Context& context) {
        Device& device = kept->open(settings.compute, {});
        const Stopwatch stopwatch;
        std::vector<Volume> smooth;
        VolumeDenoiser denoiser(settings, device);
        for (const ShownVolume& phase : *noisy) {
            denoiser.run(phase.volume, smooth.emplace_back(phase.volume.grid()), context.listener.progress);
        }
        const double noise = denoiser.noise();
        const auto performance = Performance::of(device.info(), {.variant = "diffusion"},
                                                 formatted("the volume in {:.2f} s", stopwatch.seconds()));
        context.post([=, this, shown = shown_phases(std::move(smooth))] {
            if (is_denoising_) {
                const ValueScale& scale = original_.scale;
                show(shown,
                     formatted(", denoised for noise of {:.3g}{}", scale.gain * noise, scale.is_hu ? " HU" : ""));
                set_performance(performance);
            }
        });
    });
}

void VolumeDocument::export_denoised(const std::filesystem::path& file) {
    DenoiseSettings named = settings();
    named.output = file;
    job().start("Writing", [this, named, index = history().index()](const Worker::Context& context) {
        run_denoise(named, {.progress = context.listener.progress});
        context.post([this, index, file = named.output] { mark_saved(index, file); });
    });
}

}  // namespace conetrack
