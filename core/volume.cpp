#include "core/volume.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <utility>

#include "core/limits.h"

namespace conetrack {

Volume::Volume(Grid grid) : grid_(std::move(grid)) {
    grid_.validate();
    check_host_memory(static_cast<double>(grid_.voxels() * sizeof(float)),
                      fmt::format("a volume of {} voxels", fmt::join(grid_.size, " x ")));
    values_ = Buffer<float>(grid_.voxels());
}

void Volume::write_slice(int z, std::span<const float> values) {
    std::ranges::copy(values, slice(z).begin());
}

}  // namespace conetrack
