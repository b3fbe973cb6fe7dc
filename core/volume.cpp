#include "core/volume.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <utility>

#include "core/error.h"
#include "core/limits.h"

namespace conetrack {

Volume::Volume(Grid grid) : grid_(std::move(grid)) {
    grid_.validate();
    check_host_memory(static_cast<double>(grid_.bytes()),
                      fmt::format("a volume of {} voxels", fmt::join(grid_.size, " x ")));
    values_ = Buffer<float>(grid_.voxels());
}

void Volume::write(std::size_t first, std::span<const float> values) {
    std::ranges::copy(values, values_.data() + first);
}

VolumeView::VolumeView(Grid grid, std::span<float> values) : grid_(std::move(grid)), values_(values) {
    grid_.validate();
    if (values.size() != grid_.voxels()) {
        throw SettingError(
            fmt::format("the array has {} values, but the grid has {} voxels", values.size(), grid_.voxels()));
    }
}

void VolumeView::write(std::size_t first, std::span<const float> values) {
    std::ranges::copy(values, values_.subspan(first).begin());
}

}  // namespace conetrack
