#include "gui/models/shown_volume.h"

#include <algorithm>
#include <utility>

#include "core/numbers.h"
#include "datasets/planning_files.h"
#include "kernels/cpu/parallel.h"
#include "workflows/volume_meaning.h"

namespace conetrack {
namespace {

constexpr int thumbnail_side = 200;

Volume thumbnail_of(const Volume& volume) {
    const Grid& grid = volume.grid();
    VoxelIndex bins{};
    std::array<int, 3> size{};
    for (int axis = 0; axis < 3; ++axis) {
        bins.at(axis) = divide_up(grid.size.at(axis), thumbnail_side);
        size.at(axis) = grid.size.at(axis) / bins.at(axis);
    }
    Volume small({.size = size,
                  .spacing_mm = grid.spacing_mm.cwiseProduct(as_vector(bins)),
                  .origin_mm = grid.position_mm((as_vector(bins) - Vector3::Ones()) / 2),
                  .direction = grid.direction});
    const auto share = static_cast<float>(1 / as_vector(bins).prod());
    for_each_index(size[2], [&](int small_z) {
        for (int z = small_z * bins[2]; z < (small_z + 1) * bins[2]; ++z) {
            for (int y = 0; y < size[1] * bins[1]; ++y) {
                float* sum = &small.at(0, y / bins[1], small_z);
                for (int first = 0; first < size[0] * bins[0]; first += bins[0], ++sum) {
                    for (int x = first; x < first + bins[0]; ++x) {
                        *sum += std::isfinite(volume.at(x, y, z)) ? share * volume.at(x, y, z) : 0;
                    }
                }
            }
        }
    });
    return small;
}

}  // namespace

ShownVolume::ShownVolume(Volume whole)
    : volume(std::move(whole)), thumbnail(thumbnail_of(volume)), sample(finite_sample(volume.values())) {}

ShownPhases shown_phases(std::vector<Volume> volumes) {
    return std::make_shared<const std::vector<ShownVolume>>(std::make_move_iterator(volumes.begin()),
                                                            std::make_move_iterator(volumes.end()));
}

VolumeOnDisk VolumeOnDisk::read(const std::filesystem::path& path) {
    std::vector<Volume> volumes = read_volumes_at(path);
    const VolumeMeaning meaning = VolumeMeaning::of(path, volumes.front());
    const ValueScale scale =
        meaning.scale ? ValueScale::hounsfield(*meaning.scale) : ValueScale{.is_hu = meaning.is_hu};
    if (meaning.is_iec) {
        std::ranges::for_each(volumes, [](Volume& volume) { volume.turn(lps_from_iec()); });
    }
    return {.shown = shown_phases(std::move(volumes)), .scale = scale};
}

}  // namespace conetrack
