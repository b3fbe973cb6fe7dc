#pragma once

#include "recon/denoise.h"
#include "workflows/job.h"

namespace conetrack {

struct DenoiseSettings {
    static constexpr std::string_view command = "denoise";

    std::filesystem::path volume;
    std::filesystem::path output;
    double strength = DenoiseOptions().strength;
    std::optional<double> noise;
    int iterations = DenoiseOptions().iterations;
    double fidelity = DenoiseOptions().fidelity;
    ComputeSettings compute;

    [[nodiscard]] DenoiseOptions options() const {
        return {.strength = strength, .noise = noise, .iterations = iterations, .fidelity = fidelity};
    }

    static void visit(auto& s, auto& visitor) {
        visitor.group("Volume");
        visitor(SettingInfo{"volume", "PATH", "A volume file in any unit, or a DICOM folder"}, s.volume);
        visitor(SettingInfo{"output", "FILE", "The result: .mha, .mhd, .nrrd, .nhdr, .nii, .nii.gz or .tif"}, s.output);
        visitor.group("Diffusion");
        visitor(SettingInfo{"strength", "FACTOR", "Larger values smooth across stronger edges"}.within(0, 10),
                s.strength);
        visitor(
            SettingInfo{"noise", "LEVEL", "Its standard deviation in the volume's unit; by default, measured"}.within(
                0, 1e30),
            s.noise);
        visitor(SettingInfo{"iterations", "N", "More smooth over a longer way"}.within(1, 100000), s.iterations);
        visitor(SettingInfo{"fidelity", "SHARE", "How far each iteration goes back towards the input"}.within(0, 1),
                s.fidelity);
        ComputeSettings::visit(s.compute, visitor);
    }
};

/// Writes the volume, and beside it its record. On any failure, or if cancelled, it writes nothing.
void run_denoise(const DenoiseSettings& settings, const JobListener& listener);

/// Denoises volumes, such as phases, with the noise of the first. The settings and the device must outlive it.
class VolumeDenoiser {
public:
    VolumeDenoiser(const DenoiseSettings& settings, Device& device)
        : file_(&settings.volume), options_(settings.options()), device_(&device) {}

    /// Throws FileError, naming the settings' volume, unless all values are finite.
    void run(const Volume& volume, VolumeSink& sink, const Progress& progress);

    [[nodiscard]] double noise() const { return options_.noise.value_or(0); }

private:
    const std::filesystem::path* file_;
    DenoiseOptions options_;
    Device* device_;
};

}  // namespace conetrack
