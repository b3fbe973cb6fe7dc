#pragma once

#include <optional>

#include "kernels/device.h"

namespace conetrack {

struct DenoiseOptions {
    double strength = 1;            ///< Scales the step in value that counts as an edge.
    std::optional<double> noise{};  ///< Its standard deviation, in the volume's unit. By default it is measured.
    int iterations = 8;
    double fidelity = 0.15;  ///< The share of the way back to the data that each iteration goes.
};

/// The standard deviation of a volume's noise, leaving out voxels in constant surroundings. Uses the current oneTBB
/// arena.
double measure_noise(const Volume& volume);

/// Throws LimitError, as `denoise` would, if the device has too little memory.
void check_room_to_denoise(Device& device, const Grid& grid);

/// Edge-preserving diffusion. The values must be finite. `sink` may be the volume itself. Returns the noise that it
/// took.
double denoise(Device& device, const Volume& volume, VolumeSink& sink, const DenoiseOptions& options = {},
               const Progress& progress = {});

/// Finds and stores the fastest form of its kernel, where there is a choice.
std::optional<TuningResult> tune_denoising(Device& device, const Grid& grid, const Progress& progress);

}  // namespace conetrack
