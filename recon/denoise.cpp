#include "recon/denoise.h"

#include <fmt/ranges.h>
#include <oneapi/tbb/parallel_for.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/quantile.h"
#include "kernels/workspace/workspace.h"
#include "recon/thinned_scan.h"

namespace conetrack {
namespace {

/// The rates are those of the isotropic 19-point Laplacian, for voxels of any shape. They and the fidelity add up to
/// less than 1, so each new value lies between old ones, and nothing overshoots.
Diffusion diffusion_for(const Vector3& spacing_mm, double edge, double fidelity) {
    const Eigen::Array3d inverse = spacing_mm.array().square().inverse();
    const auto diagonal = [&](int first, int second) { return std::min(inverse[first], inverse[second]) / 6; };
    const Eigen::Array3d edges(diagonal(0, 1), diagonal(0, 2), diagonal(1, 2));
    const Eigen::Array3d faces = inverse - 2 * (edges.sum() - edges.reverse());
    const double scale = 0.9 * (1 - fidelity) / (2 * faces.sum() + 4 * edges.sum());
    const auto rate = [&](double share) { return static_cast<float>(scale * share); };
    return {.rate_x = rate(faces[0]),
            .rate_y = rate(faces[1]),
            .rate_z = rate(faces[2]),
            .rate_xy = rate(edges[0]),
            .rate_xz = rate(edges[1]),
            .rate_yz = rate(edges[2]),
            .inverse_edge = static_cast<float>(1 / edge),
            .fidelity = static_cast<float>(fidelity)};
}

void check_room(const Workspace& space, const Grid& grid) {
    space.check_room(3 * bytes_of(grid.size), fmt::format("denoising {} voxels", fmt::join(grid.size, " x ")));
}

}  // namespace

void check_room_to_denoise(Device& device, const Grid& grid) {
    check_room(*device.workspace(), grid);
}

// A scanner's noise is alike in neighbouring voxels, so the differences are between voxels two apart.
double measure_noise(const Volume& volume) {
    constexpr int apart = 2;
    const int width = volume.grid().size[0];
    const int height = volume.grid().size[1];
    const std::vector<int> slices = spread_indices(16, volume.grid().size[2]);
    std::vector<std::vector<std::pair<float, float>>> found(slices.size());
    tbb::parallel_for(std::size_t{0}, slices.size(), [&](std::size_t k) {
        const int step = std::max(std::min(width, height) / 128, 1);
        for (int y = 0; y + apart < height; y += step) {
            for (int x = 0; x + apart < width; x += step) {
                const float a = volume.at(x, y, slices[k]);
                const float b = volume.at(x + apart, y, slices[k]);
                const float c = volume.at(x, y + apart, slices[k]);
                const float d = volume.at(x + apart, y + apart, slices[k]);
                if (a != b && a != c && d != b && d != c) {
                    found[k].emplace_back(a + b + c + d, std::abs(a - b - c + d) / 2);
                }
            }
        }
    });
    std::vector<std::pair<float, float>> samples;
    for (const auto& some : found) {
        samples.insert(samples.end(), some.begin(), some.end());
    }
    // The denser half is the object, where the noise matters and is strongest.
    const auto middle = samples.begin() + std::ssize(samples) / 2;
    std::ranges::nth_element(samples, middle);
    std::vector<float> deviations;
    std::transform(middle, samples.end(), std::back_inserter(deviations),
                   [](const auto& sample) { return sample.second; });
    return deviations.empty() ? 0 : deviations_per_median * quantile(deviations, 0.5);
}

double denoise(Device& device, const Volume& volume, VolumeSink& sink, const DenoiseOptions& options,
               const Progress& progress) {
    return device.with_threads([&] {
        const Grid& grid = volume.grid();
        const auto space = device.workspace();
        check_room(*space, grid);
        const double noise = options.noise ? *options.noise : measure_noise(volume);
        const double edge = 8 * options.strength * noise;
        const Field data = space->allocate(grid.size);
        space->upload(volume.values(), data);
        const std::array estimates{space->allocate(grid.size), space->allocate(grid.size)};
        Field latest = data;
        for (int iteration = 0; edge > 1e-20 && iteration < options.iterations; ++iteration) {
            progress.report("Denoising", static_cast<double>(iteration) / options.iterations);
            // At first even the noise's outliers must flow. As it falls, weaker edges can be told from it.
            const double falling = std::max(std::pow(0.7, iteration), 0.35);
            space->apply(diffusion_for(grid.spacing_mm, falling * edge, options.fidelity), estimates.at(iteration % 2),
                         latest, data);
            latest = estimates.at(iteration % 2);
        }
        space->download(latest, sink);
        return noise;
    });
}

std::optional<TuningResult> tune_denoising(Device& device, const Grid& grid, const Progress& progress) {
    return device.with_threads([&] {
        const auto space = device.workspace();
        check_room(*space, grid);
        return space->tune(AnyStencil(diffusion_for(grid.spacing_mm, 1, 0.1)), grid.size, {}, progress);
    });
}

}  // namespace conetrack
